#pragma once

#include <vector>

#include "shard/compile/program.h"
#include "shard/executor/device_threads.h"

namespace shardscope::shard {

/// Gathers and slices through host memory, which works between any two kinds of device.
class Converter {
 public:
  explicit Converter(int devices) : lanes_(devices) {}

  /// Every device calls this for the same instruction, after its own work has finished.
  void convert(const Program& program, const Convert& instruction, int device, const Barrier& barrier);

 private:
  struct Lane {
    std::vector<char> packed;
    std::vector<char> whole;  ///< A gather uses the first device's.
  };

  std::vector<Lane> lanes_;
};

}  // namespace shardscope::shard
