#pragma once

#include <memory>

#include "shard/compile/program.h"
#include "shard/devices/setup.h"

namespace shardscope::shard {

/// Derives an allocated graph's states, and turns them into each device's nodes with the exchanges between them.
std::shared_ptr<Program> compile(Graph graph, const Setup& setup, Scratch& scratch);

}  // namespace shardscope::shard
