#pragma once

#include <functional>
#include <vector>

#include "shard/executor/team.h"
#include "shard/recording.h"

// The plain way to run a program, which suits any mix of devices: each finishes a stretch, and then all exchange.

namespace shardscope::shard {

/// Every device calls it, on its own thread.
void run_stepwise(Team& team, const Program& program, int device, const Crew::Meet& meet);

/// The same, but the caller starts each stretch.
void run_steps(Team& team, const Program& program, int device, const Crew::Meet& meet,
               const std::function<void(const Compute&)>& start);

/// The same, but it waits for each node, which is slower and keeps nodes from fusing.
std::vector<Span> run_timed(Team& team, const Program& program, int device, const Crew::Meet& meet);

}  // namespace shardscope::shard
