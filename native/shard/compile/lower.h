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

/// Derives an allocated graph's states, and turns them into each device's nodes with the exchanges between them.
std::shared_ptr<Program> compile(Graph graph, const Setup& setup, Scratch& scratch);

}  // namespace shardscope::shard
