#pragma once

#include <optional>
#include <vector>

#include "shard/layout.h"

namespace shardscope::shard {

/// A strided copy from a whole tensor into a device's packed part of it.
struct SliceCopy {
  ShardLayout from;
  ShardLayout to;
};

/// The copies by which a device cuts its own part out of a dense, mirrored tensor, so that it need not stop for the
/// host. Nothing if that takes more than a few.
std::optional<std::vector<SliceCopy>> slice_copies(const ggml_tensor& whole, const Pattern& need, int device);

}  // namespace shardscope::shard
