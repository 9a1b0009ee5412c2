#pragma once

#include <random>

#include "ggml.h"
#include "shard/split/pattern.h"

namespace shardscope::shard {

/// Returns a random pattern, to test that results do not depend on the plan. It may split any axis, and its shards may
/// be uneven, empty, interleaved or overlapping.
Pattern random_pattern(const ggml_tensor& tensor, int devices, std::mt19937& random);

/// Returns a random split of `extent` indices, cut only at multiples of `block`.
Pattern random_split(int64_t extent, int64_t block, int devices, std::mt19937& random);

}  // namespace shardscope::shard
