#pragma once

#include <unordered_map>

#include "shard/compile/member_graph.h"

namespace shardscope::shard {

/// A copy of some nodes, in which every outside source is a leaf. ggml's RPC backend sends all tensors that a graph can
/// reach. Without this copy, each segment would send all earlier segments again.
class Subgraph {
 public:
  explicit Subgraph(const ggml_cgraph& graph);

  ggml_cgraph graph() const {
    ggml_cgraph graph = nodes_.view(0, nodes_.size());
    graph.uid = uid_;
    return graph;
  }

 private:
  ggml_tensor* copy_of(const ggml_tensor* tensor);

  uint64_t uid_;
  MemberGraph nodes_;
  TensorPool tensors_;
  std::unordered_map<const ggml_tensor*, ggml_tensor*> copies_;
};

}  // namespace shardscope::shard
