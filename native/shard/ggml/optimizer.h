#pragma once

#include <vector>

#include "ggml-cpp.h"
#include "shard/devices/setup.h"

namespace shardscope::shard {

/// Lets a member reorder a graph for its fused kernels. That must happen before memory is laid out, so the member sees
/// the unsharded graph. Every device's graph then gets the order that it chose.
class Optimizer {
 public:
  explicit Optimizer(const Setup& setup);

  /// Returns the tensors that the fused kernels need to keep alive for longer.
  std::vector<AllocationDependency> optimize(ggml_cgraph& graph) const;

 private:
  ggml_backend_ptr backend_;  ///< It never computes, since it may remember the tensors that it saw.
};

}  // namespace shardscope::shard
