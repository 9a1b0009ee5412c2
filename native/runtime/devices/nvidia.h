#pragma once

#include <optional>
#include <vector>

namespace shardscope::runtime {

struct NvidiaDriver {
  int cuda_version = 0;           ///< The newest version that the driver runs, such as 12040 for 12.4.
  std::vector<int> capabilities;  ///< Each card's compute capability, such as 86 for 8.6.
};

/// Needs only the driver, not the CUDA runtime. Returns nothing if the driver is missing or does not start.
std::optional<NvidiaDriver> ask_nvidia_driver();

}  // namespace shardscope::runtime
