#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ggml.h"
#include "shard/compile/program.h"

// Compares what each device holds with what it should hold.

namespace shardscope::shard {

struct Deviation {
  std::string device;
  double error;  ///< As `normalized_error`.
};

/// Finds the first device whose shard of a root differs from these bytes. The error covers only the first bad chunk.
std::optional<Deviation> audit_bytes(const ggml_tensor& root, const char* expected);

/// Finds the device whose shard of a node is furthest from `expected`. The node must be the last of the program that
/// has just run. A sum is equally wrong on all devices, so for a partial node each summand is recomputed and compared
/// with the CPU's. That destroys the node's value.
Deviation audit_result(const Program& program, const std::vector<float>& expected, ggml_backend_t cpu);

}  // namespace shardscope::shard
