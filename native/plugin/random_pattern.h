#pragma once

#include <random>

#include "ggml.h"
#include "shard/split/pattern.h"

namespace shardscope::shard {

/// Any layout that a plan could give the tensor: along any axis, uneven, with empty parts, segments and parts that
/// are held twice. For testing that results do not depend on the plan.
Pattern random_pattern(const ggml_tensor& tensor, int devices, std::mt19937& random);

/// The same for an index of this extent, cut only at multiples of `block`.
Pattern random_split(int64_t extent, int64_t block, int devices, std::mt19937& random);

}  // namespace shardscope::shard
