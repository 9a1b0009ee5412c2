#pragma once

#include <vector>

#include "shard/compile/program.h"
#include "shard/executor/device_threads.h"

namespace shardscope::shard {

/// Gathers and slices through host memory, which works between any two kinds of device.
class Converter {
 public:
  explicit Converter(int devices) : lanes_(devices) {}

  /// Every device calls it at the same step, with its own work finished.
  void convert(const Program& program, const Convert& instruction, int device, const Barrier& barrier);

 private:
  struct Lane {
    std::vector<char> packed;
    std::vector<char> whole;  ///< The first device's also serves for gathers.
  };

  std::vector<Lane> lanes_;
};

}  // namespace shardscope::shard
