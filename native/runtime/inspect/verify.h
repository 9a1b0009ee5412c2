#pragma once

#include <optional>
#include <string>

#include "runtime/options.h"

namespace shardscope::runtime {

/// A tensor whose value on a device differs from the CPU's.
struct Difference {
  std::string node;
  std::string op;  ///< NONE for a weight.
  std::string device;
  double error;
  int occurrence = 0;  ///< How many nodes of this name and operation the shard devices ran before it in its step.
};

struct Verdict {
  double error;  ///< The logits' normalised squared error, for a batch or for single steps, whichever is worse.
  double tolerance;

  /// A weight that differs from the file. Otherwise, if the error is above the tolerance, the node where it starts.
  std::optional<Difference> first_difference;

  bool matches() const { return error <= tolerance && !first_difference; }
};

/// Runs a few tokens on the chosen devices and on llama.cpp's own CPU backend, and compares the results.
Verdict verify(const ModelOptions& options);

}  // namespace shardscope::runtime
