#pragma once

#include <memory>

#include "shard/compile/program.h"
#include "shard/devices/setup.h"
#include "shard/error.h"

namespace shardscope::shard {

/// A node could not be lowered. The unfinished program lets the inspector show where.
struct LoweringError : Error {
  LoweringError(const Error& cause, std::shared_ptr<const Program> unfinished, int failed_node)
      : Error(cause), program(std::move(unfinished)), node(failed_node) {}

  std::shared_ptr<const Program> program;
  int node;
};

/// Compiles an allocated graph. It derives every node's state, and then lowers the graph to segments and collectives.
/// Throws `LoweringError`.
std::shared_ptr<Program> compile(Graph graph, const Setup& setup, Scratch& scratch);

}  // namespace shardscope::shard
