#include "shard/ggml/allocation.h"

#include "shard/error.h"
#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

/// ggml's `GGML_SCHED_MAX_COPIES`.
constexpr int kPipelinedSteps = 4;

constexpr char kNoLayout[] = "compute memory could not be laid out";

int end_of_part(const ScheduledGraph& scheduled, int begin) {
  ggml_tensor** nodes = scheduled.graph->nodes;
  int end = begin + 1;
  while (end < scheduled.graph->n_nodes && scheduled.starts.count(nodes[end]) == 0 &&
         scheduled.device_of(nodes[end]) == scheduled.device_of(nodes[begin])) {
    ++end;
  }
  return end;
}

}  // namespace

Allocation::Allocation(const ScheduledGraph& scheduled) : scheduled_(scheduled), graph_(*scheduled.graph) {
  const std::unordered_set<const ggml_tensor*> own_leaves(graph_.leafs, graph_.leafs + graph_.n_leafs);
  for (const auto& [leaf, device] : scheduled.leaves()) {
    const bool is_copy = own_leaves.count(leaf) == 0;
    if (is_copy) copies_ahead_.insert(leaf);
    if (is_copy && (leaf->flags & GGML_TENSOR_FLAG_OUTPUT) == 0) continue;
    add_leaf(leaf, device);
    // A scheduler that pipelines marks its copies as outputs, and keeps one for each step that may be under way.
    for (int step = 1; is_copy && step < kPipelinedSteps; ++step) add_leaf(&stand_ins_.emplace_back(*leaf), device);
  }

  for (int index = 0; index < graph_.n_nodes;) {
    const int end = end_of_part(scheduled, index);
    add_copies_for(index, end);
    for (; index < end; ++index) {
      ggml_tensor* node = graph_.nodes[index];
      add(node, scheduled.device_of(node));
      const auto [first, last] = scheduled.dependencies.equal_range(node);
      for (auto dependency = first; dependency != last; ++dependency)
        add_user_of(dependency->second, scheduled.device_of(node));
    }
  }
  graph_.nodes = nodes_.data();
  graph_.n_nodes = int(nodes_.size());
  graph_.leafs = leaves_.data();
  graph_.n_leafs = int(leaves_.size());
}

void Allocation::reserve(ggml_gallocr_t allocator) {
  if (!ggml_gallocr_reserve_n(allocator, &graph_, node_buffers_.data(), leaf_buffers_.data())) throw Error(kNoLayout);
}

void Allocation::allocate(ggml_gallocr_t allocator) {
  reserve(allocator);
  if (!ggml_gallocr_alloc_graph(allocator, &graph_)) throw Error(kNoLayout);
}

/// Adds the scheduler's copies of inputs as nodes. A copy lives from the start of the first part that reads it, and its
/// original lives until then. As leaves, all copies of a cache on the host would be alive at once.
void Allocation::add_copies_for(int begin, int end) {
  for (int index = begin; index < end; ++index) {
    for (ggml_tensor* source : graph_.nodes[index]->src) {
      if (copies_ahead_.erase(source) == 0) continue;
      const auto original = latest_by_name_.find(name_of_original(source->name).value_or(""));
      if (original != latest_by_name_.end()) add_user_of(original->second, scheduled_.device_of(original->second));
      add(source, scheduled_.device_of(graph_.nodes[index]));
    }
    // An original may be a view within this very part.
    latest_by_name_[graph_.nodes[index]->name] = graph_.nodes[index];
  }
}

/// Keeps a tensor alive as the scheduler does: with a view that has no operation.
void Allocation::add_user_of(ggml_tensor* held, int device) {
  ggml_tensor& user = stand_ins_.emplace_back();
  user.src[0] = held;
  user.view_src = root_of(held);
  add(&user, device);
}

void Allocation::add_leaf(ggml_tensor* leaf, int device) {
  leaves_.push_back(leaf);
  leaf_buffers_.push_back(device + 1);
}

void Allocation::add(ggml_tensor* node, int device) {
  nodes_.push_back(node);
  node_buffers_.push_back(device + 1);
}

}  // namespace shardscope::shard
