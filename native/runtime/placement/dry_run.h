#pragma once

#include <vector>

#include "runtime/options.h"
#include "shard/devices/setup.h"
#include "shard/inspect/snapshot.h"
#include "shard/split/plan.h"

namespace shardscope::runtime {

/// How a model is laid out on its devices.
struct Placement {
  /// Tensor mode has one shard device, with all members. The other modes have one per member.
  std::vector<shard::Setup> setups;
  shard::Plan plan;  ///< The one that the setup follows, in tensor mode.
  uint32_t batch;    ///< The options' own, or less if a step of that size would pass the max buffer size.
  Draft draft;       ///< The options' own, as it fits the model. The plan is for its weights too.
};

/// These read only the model's header, and allocate nothing on any device.
Placement plan_placement(const ModelOptions& options);
shard::Snapshot plan_snapshot(const ModelOptions& options, uint32_t tokens);

}  // namespace shardscope::runtime
