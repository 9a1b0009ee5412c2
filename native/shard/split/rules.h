#pragma once

#include <vector>

#include "shard/split/capabilities.h"
#include "shard/split/factor.h"

// The split rules: all that the backend knows about single operations. The planner and `decide` both use them.
//
// To add a rule, add a case to `all_factors_of` in rules.cpp, with a signature as in factor.h. Add a case to
// `is_linear` too if summands can pass through the operation. Then add the operation to
// test/native/shard/split/operations.cpp, where one property test checks every rule.

namespace shardscope::shard {

/// Returns the ways to divide an operation, best first. An operation without any runs mirrored.
std::vector<Factor> factors_of(const ggml_tensor& node);

/// Returns the multiple of indices in which the devices want their shares of a factor.
int64_t alignment_of(const ggml_tensor& node, const Factor& factor, const Alignments& alignments);

/// Whether running the operation on each device's summands gives summands of its result. `partial_sources` has a
/// bit for each source that is partial; the others are mirrored.
bool is_linear(const ggml_tensor& node, unsigned partial_sources);

/// Such an operation is linear in its first source only if a single device adds the bias.
inline bool adds_bias(const ggml_tensor& node) {
  return node.op == GGML_OP_ADD_ID;
}

inline bool is_matrix_product(const ggml_tensor& node) {
  return node.op == GGML_OP_MUL_MAT || node.op == GGML_OP_MUL_MAT_ID;
}

}  // namespace shardscope::shard
