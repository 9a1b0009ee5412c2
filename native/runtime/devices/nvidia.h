#pragma once

#include <optional>
#include <vector>

namespace shardscope::runtime {

struct NvidiaDriver {
  int cuda_version = 0;           ///< The newest that it runs, such as 12040 for 12.4.
  std::vector<int> capabilities;  ///< Of each card, such as 86 for 8.6.
};

/// Needs nothing of CUDA but the driver. Nothing if there is none, or if it does not start.
std::optional<NvidiaDriver> ask_nvidia_driver();

}  // namespace shardscope::runtime
