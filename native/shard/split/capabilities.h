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
  /// Maps a key head's size to the multiple for the query heads of one KV head. An entry applies up to the next entry.
  std::map<int64_t, int64_t> query_heads;
};

/// What `decide` and the planner know about the devices.
struct Capabilities {
  int count;

  /// Whether a device can run its part of an operation within the memory for the whole. GPU kernels have conditions on
  /// shapes, so a device that takes the whole may decline a part. If this is not set, every part is accepted.
  std::function<bool(int device, const ggml_tensor& part, const ggml_tensor& whole)> accepts;

  Alignments alignments;
};

}  // namespace shardscope::shard
