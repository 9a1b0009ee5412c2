#pragma once

#include <vector>

#include "shard/split/capabilities.h"
#include "shard/split/graph.h"
#include "shard/split/plan.h"

namespace shardscope::shard {

/// Plans from the graphs of a dry run, one per kind of step. There is a share per device, in any unit.
Plan make_plan(std::vector<Graph> graphs, const Capabilities& devices, const std::vector<double>& shares);

}  // namespace shardscope::shard
