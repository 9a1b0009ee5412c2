#pragma once

#include <optional>
#include <vector>

#include "runtime/sequence/context.h"
#include "shard/executor/tap.h"

// Measures one step on shard devices. Devices, nodes and collectives are numbered as in the step's snapshot.

namespace shardscope::runtime {

struct Timing {
  int device;
  int node;
  std::optional<int> collective;
  double start;  ///< In microseconds since the earliest start.
  double duration;
};

/// Statistics of one device's shard of a node.
struct ShardValues {
  int device;
  shard::Summary summary;
};

// Both functions leave the context as `Context::process` would.
std::vector<Timing> profile(Context& context, const Tokens& tokens, size_t outputs);
std::vector<ShardValues> read_values(Context& context, const Tokens& tokens, size_t outputs, int node);

}  // namespace shardscope::runtime
