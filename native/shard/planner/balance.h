#pragma once

#include <vector>

#include "shard/planner/labels.h"
#include "shard/split/plan.h"

namespace shardscope::shard {

/// Gives each atom its devices, in proportion to their shares.
///
/// A step waits for its slowest device at every all-reduce, so each layer is divided as evenly as possible. The
/// rounding error carries over to the next layer of the same kind, so that the totals follow the shares too.
Plan balance(Labels& labels, const std::vector<double>& shares, const Alignments& alignments);

}  // namespace shardscope::shard
