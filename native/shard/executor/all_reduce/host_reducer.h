#pragma once

#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/range.h"

namespace shardscope::shard {

/// Replaces each array by the sum of all, within the range. Each value is summed once, as F32 and in the arrays' order,
/// so all arrays get the same bits.
void sum_in_place(ggml_type type, const std::vector<void*>& summands, Range range);

/// Sums in host memory, pinned where the device offers that. It costs each device one wait.
class HostReducer : public Reducer {
 public:
  explicit HostReducer(MemberBackends& backends) : backends_(backends), on_host_(backends.size()) {}

  Sum prepare(const Shards& summands) override;

 private:
  MemberBackends& backends_;
  std::vector<void*> on_host_;
};

}  // namespace shardscope::shard
