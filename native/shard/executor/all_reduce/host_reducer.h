#pragma once

#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/range.h"

namespace shardscope::shard {

/// Gives every array the sum of all, within the range. Each value is summed once, as F32 and in the order of the
/// arrays, so that all get the same bits.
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
