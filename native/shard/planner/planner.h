#pragma once

#include <vector>

#include "shard/split/capabilities.h"
#include "shard/split/graph.h"
#include "shard/split/plan.h"

namespace shardscope::shard {

/// Decides how each weight and cache is split. `graphs` come from a dry run, one for each kind of step. `shares` has a
/// number for each device, in any unit.
///
/// `label` finds which elements must be on the same device, and `balance` assigns them to devices.
Plan make_plan(std::vector<Graph> graphs, const Capabilities& devices, const std::vector<double>& shares);

}  // namespace shardscope::shard
