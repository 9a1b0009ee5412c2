#include "shard/ggml/optimizer.h"

#include "ggml-backend-impl.h"

namespace shardscope::shard {

Optimizer::Optimizer(const Setup& setup) {
  for (const Member& member : setup.members) {
    // An imagined card has no backend.
    if (member.is_cpu() || !member.device->iface.init_backend) continue;
    backend_.reset(ggml_backend_dev_init(member.device, nullptr));
    return;
  }
}

std::vector<AllocationDependency> Optimizer::optimize(ggml_cgraph& graph) const {
  std::vector<AllocationDependency> dependencies;
  if (!backend_ || !backend_->iface.graph_optimize) return dependencies;
  ggml_backend_graph_optimize_params params{
      [](void* list, ggml_tensor* tensor, ggml_tensor* until) {
        static_cast<std::vector<AllocationDependency>*>(list)->push_back({tensor, until});
      },
      &dependencies};
  backend_->iface.graph_optimize(backend_.get(), &graph, &params);
  return dependencies;
}

}  // namespace shardscope::shard
