#pragma once

#include "ggml-cpp.h"
#include "shard/executor/cuda/exchange.h"

namespace shardscope::shard::cuda {

/// For devices that reach only the host's pinned memory, where each has a lane to put its summand in.
class PinnedTransport : public Transport {
 public:
  /// Throws `Error` if the memory cannot be pinned.
  PinnedTransport(int devices, ggml_backend_buffer_type_t pinned);

  Exchange all_reduce(const Addresses& shards, Range range) override;
  Exchange upload(const std::vector<Input>& inputs) const override;

 private:
  /// A lane per device and one for the sum. Two sets take turns, so that a fast device never overwrites a lane that a
  /// slow one is still reading: to get two exchanges ahead, it must first have waited for all.
  Addresses next_lanes();

  void sum_everywhere(const Addresses& shards, size_t words, Exchange& exchange);
  void scatter_and_gather(const Addresses& shards, size_t words, Exchange& exchange);

  int devices_;
  ggml_backend_buffer_ptr memory_;
  int current_set_ = 0;
};

}  // namespace shardscope::shard::cuda
