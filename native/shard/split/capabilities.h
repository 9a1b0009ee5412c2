#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "ggml.h"

namespace shardscope::shard {

/// The multiples in which a device's kernels want their share of an operation. The planner cuts there if it can.
struct Alignments {
  int64_t matrix_rows = 1;
  int64_t convolution_channels = 1;
  /// The query heads of one KV head, by the size of a key's head. An entry holds up to the next larger size.
  std::map<int64_t, int64_t> query_heads;
};

/// What the walk and the planner know of the devices.
struct Capabilities {
  int count;

  /// Whether a device can run its part of an operation in the memory set aside for the whole. GPU kernels have
  /// conditions on shapes, so one that takes the whole may decline a part. If not set, every part is accepted.
  std::function<bool(int device, const ggml_tensor& part, const ggml_tensor& whole)> accepts;

  Alignments alignments;
};

}  // namespace shardscope::shard
