#pragma once

#include <vector>

#include "runtime/model/model.h"
#include "runtime/options.h"
#include "shard/inspect/snapshot.h"

namespace shardscope::runtime {

/// Both functions read only the model's header, and allocate nothing on any device. They throw `Refusal` for options
/// that cannot work, before any weight is read.
Placement plan_placement(const ModelOptions& options);
shard::Snapshot plan_snapshot(const ModelOptions& options, uint32_t tokens);

}  // namespace shardscope::runtime
