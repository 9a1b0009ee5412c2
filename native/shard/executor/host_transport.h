#pragma once

#include <vector>

#include "shard/executor/crew.h"
#include "shard/program.h"

namespace shardscope::shard {

/// Exchanges through host memory, which works between any two kinds of device. CPU shards are read and written in
/// place. Every device calls the same function at the same step, with its own work finished.
class HostTransport {
 public:
  explicit HostTransport(int devices) : lanes_(devices) {}

  /// Each element is summed once, in the order of the devices, so that all get the same bits.
  void all_reduce(const AllReduce& step, int device, const Crew::Meet& meet);

  /// From any pattern to any other.
  void convert(const Convert& step, const ggml_tensor& node, int device, const Crew::Meet& meet);

 private:
  struct Lane {
    float* summand = nullptr;
    std::vector<float> staged;
    std::vector<char> packed;
    std::vector<char> whole;  ///< The first device's also serves for gathers.
  };

  std::vector<Lane> lanes_;
};

}  // namespace shardscope::shard
