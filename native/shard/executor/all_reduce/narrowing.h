#pragma once

#include <memory>
#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/all_reduce/workspace.h"

namespace shardscope::shard {

/// The summands in a 16-bit type, with each device's graphs that convert to it and back.
struct Narrowed {
  /// Below 1 MiB, narrowing is not worth two more kernels. Vulkan's all-reduce has the same threshold.
  static bool pays_for(const Shards& summands) { return ggml_nbytes(summands.front()) >= size_t{1} << 20; }

  Narrowed(const Shards& summands, ggml_type type, const MemberBackends& backends, Slots& slots);

  Workspace tensors;
  Shards shards;
  std::vector<HelperGraph> narrow;
  std::vector<HelperGraph> widen;
};

/// Passes large sums to another reducer in 16 bits. That halves their bytes, and rounds them.
class NarrowingReducer : public Reducer {
 public:
  NarrowingReducer(MemberBackends& backends, ggml_type type, std::unique_ptr<Reducer> inner)
      : backends_(backends), slots_(backends), type_(type), inner_(std::move(inner)) {}

  Sum prepare(const Shards& summands) override;

 private:
  MemberBackends& backends_;
  Slots slots_;
  ggml_type type_;
  std::unique_ptr<Reducer> inner_;
};

}  // namespace shardscope::shard
