#pragma once

#include <vector>

#include "shard/executor/crew.h"
#include "shard/executor/range.h"
#include "shard/program.h"

namespace shardscope::shard {

/// Gives every array the sum of all, within the range. Each element is summed once, in the order of the devices, so
/// that all get the same bits.
void sum_in_place(const std::vector<float*>& summands, Range range);

/// Exchanges through host memory, which works between any two kinds of device. CPU shards are read and written in
/// place.
class HostTransport {
 public:
  explicit HostTransport(int devices) : lanes_(devices), summands_(devices) {}

  /// Every device calls it at the same step, which is not a `Compute`, with its own work finished.
  void exchange(const Program& program, const Step& step, int device, const Crew::Meet& meet);

 private:
  void all_reduce(const AllReduce& step, int device, const Crew::Meet& meet);
  void convert(const Convert& step, const ggml_tensor& node, int device, const Crew::Meet& meet);

  struct Lane {
    std::vector<float> staged;
    std::vector<char> packed;
    std::vector<char> whole;  ///< The first device's also serves for gathers.
  };

  std::vector<Lane> lanes_;
  std::vector<float*> summands_;
};

}  // namespace shardscope::shard
