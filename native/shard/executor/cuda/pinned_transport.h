#pragma once

#include "ggml-cpp.h"
#include "shard/executor/cuda/exchange.h"

namespace shardscope::shard::cuda {

/// The transport for devices that share only pinned host memory. Each device has a lane there for its summand.
class PinnedTransport : public Transport {
 public:
  /// Throws `Error` if the memory cannot be pinned.
  PinnedTransport(int devices, ggml_backend_buffer_type_t pinned);

  Exchange all_reduce(const Addresses& shards, Range range) override;
  Exchange upload(const std::vector<Input>& inputs) const override;

 private:
  /// Returns a lane for each device, and one for the sum. Two sets of lanes alternate, so that a fast device never
  /// overwrites what a slow one still reads. Two are enough, since a device waits for all others in each exchange.
  Addresses next_lanes();

  void sum_everywhere(const Addresses& shards, size_t words, Exchange& exchange);
  void scatter_and_gather(const Addresses& shards, size_t words, Exchange& exchange);

  int devices_;
  ggml_backend_buffer_ptr memory_;
  int current_set_ = 0;
};

}  // namespace shardscope::shard::cuda
