#pragma once

#include <functional>

#include "ggml.h"

namespace shardscope::shard {

/// What the walk and the planner know of the devices.
struct Abilities {
  int count;

  /// Whether a device can run its part of an operation in the memory set aside for the whole. GPU kernels have
  /// conditions on shapes, so one that takes the whole may decline a part. If not set, every part is accepted.
  std::function<bool(int device, const ggml_tensor& part, const ggml_tensor& whole)> accepts;
};

}  // namespace shardscope::shard
