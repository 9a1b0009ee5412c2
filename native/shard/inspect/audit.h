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

/// The first device whose shard of a root does not have exactly these bytes, and the error of the stretch
/// in which that shows.
std::optional<Deviation> audit_bytes(const ggml_tensor& root, const char* expected);

/// The device whose part of a node's value is furthest from `expected`, just after the node has run as the last of a
/// program. A sum is equally wrong everywhere, so each summand is computed again and compared with the CPU's instead,
/// which destroys the node's value.
Deviation audit_result(const Program& program, const std::vector<float>& expected, ggml_backend_t cpu);

}  // namespace shardscope::shard
