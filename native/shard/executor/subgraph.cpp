#include "shard/executor/subgraph.h"

#include <algorithm>

namespace shardscope::shard {

Subgraph::Subgraph(const ggml_cgraph& graph) : uid_(graph.uid) {
  for (int index = 0; index < graph.n_nodes; ++index) {
    const ggml_tensor* node = graph.nodes[index];
    ggml_tensor* copy = copy_of(node);
    copy->op = node->op;
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) copy->src[slot] = copy_of(node->src[slot]);
    nodes_.add(copy, index, ggml_node_get_use_count(&graph, index));
  }
  nodes_.finish();
}

ggml_tensor* Subgraph::copy_of(const ggml_tensor* tensor) {
  if (!tensor) return nullptr;
  if (const auto known = copies_.find(tensor); known != copies_.end()) return known->second;
  ggml_tensor* leaf = copies_[tensor] = &tensors_.add(*tensor);
  if (leaf->op != GGML_OP_NONE) leaf->op = kComputedElsewhere;
  std::fill_n(leaf->src, GGML_MAX_SRC, nullptr);
  leaf->view_src = copy_of(tensor->view_src);
  return leaf;
}

}  // namespace shardscope::shard
