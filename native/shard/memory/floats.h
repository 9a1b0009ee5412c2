#pragma once

#include <vector>

#include "ggml.h"

// Reads tensors of any type as floats, and compares them.

namespace shardscope::shard {

/// Returns the squared error over the reference's squared norm. It is infinite if only one side has a NaN or infinity.
double normalized_error(const std::vector<float>& actual, const std::vector<float>& expected);

std::vector<float> to_floats(ggml_type type, const std::vector<char>& bytes);

/// Any tensor's elements in their logical order.
std::vector<float> read_floats(const ggml_tensor& tensor);

}  // namespace shardscope::shard
