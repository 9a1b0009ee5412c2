#pragma once

#include <vector>

#include "ggml-cpp.h"
#include "shard/devices/setup.h"

namespace shardscope::shard {

/// Lets a member reorder a graph for its fused kernels. That must happen before memory is laid out, so it is shown
/// the unsharded graph, and every device's graph then has the order that it chose.
class Optimizer {
 public:
  explicit Optimizer(const Setup& setup);

  /// Returns the tensors that those kernels need alive for longer.
  std::vector<AllocationDependency> optimize(ggml_cgraph& graph) const;

 private:
  ggml_backend_ptr backend_;  ///< Not one that computes, since it may remember the tensors that it saw.
};

}  // namespace shardscope::shard
