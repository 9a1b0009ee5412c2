#pragma once

#include "shard/executor/cuda/exchange.h"

namespace shardscope::shard::cuda {

/// The transport for devices that can access each other's memory. The first device does a small sum alone, in one
/// kernel. In a large sum each device sums one part and writes it to all: a reduce-scatter and an all-gather in one
/// pass.
class PeerTransport : public Transport {
 public:
  explicit PeerTransport(int devices) : devices_(devices) {}

  Exchange all_reduce(const Addresses& shards, Range range) override {
    Round round(devices_, true);
    share_out({shards, shards, range}, round);
    return {{round}, true};
  }

  /// Each word leaves the host once.
  Exchange upload(const std::vector<Input>& inputs) const override {
    Round round(devices_, false);
    for (const Input& input : inputs) share_out({{input.staged}, input.shards, {0, input.words}}, round);
    return {{round}, true};
  }

 private:
  void share_out(const Move& move, Round& round) const {
    const int workers = move.range.size() > kSmallSumValues ? devices_ : 1;
    for (int device = 0; device < workers; ++device)
      round.moves[device].push_back({move.sources, move.targets, move.range.part(device, workers)});
  }

  int devices_;
};

}  // namespace shardscope::shard::cuda
