#pragma once

#include <memory>
#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/all_reduce/workspace.h"

namespace shardscope::shard {

/// The summands in a type of 16 bits, with each device's conversion there and back.
struct Narrowed {
  /// From 1 MiB on. Less is not worth two more kernels, and Vulkan's all-reduce draws the same line.
  static bool pays_for(const Shards& summands) { return ggml_nbytes(summands.front()) >= size_t{1} << 20; }

  Narrowed(const Shards& summands, ggml_type type, const MemberBackends& backends, Slots& slots);

  Workspace tensors;
  Shards shards;
  std::vector<HelperGraph> narrow;
  std::vector<HelperGraph> widen;
};

/// Hands another reducer its large sums in 16 bits, which halves their bytes and rounds them.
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
