#pragma once

#include <atomic>
#include <vector>

#include "ggml-impl.h"
#include "ggml.h"

namespace shardscope::shard {

/// The operation given to a result that is not among a graph's nodes, such as an earlier program's. A GPU would take a
/// tensor without an operation for a weight, and a fused kernel could then overwrite it while reading it.
constexpr ggml_op kComputedElsewhere = GGML_OP_CUSTOM;

/// Returns the first of `count` new uids. A backend skips the nodes of a graph whose uid it knows. ggml counts its own
/// uids from 1, and a worker may see both kinds, so ours start high.
inline uint64_t new_graph_uid(int count = 1) {
  static std::atomic<uint64_t> next{uint64_t{1} << 63};
  return next.fetch_add(count);
}

/// One device's nodes, with the use counts that ggml's kernels need before they fuse operations.
class MemberGraph {
 public:
  int size() const { return int(origins_.size()); }

  /// A sentinel after the last node of a list. Some backends' searches for fusions read one node too far.
  static ggml_tensor* end_mark() {
    static ggml_tensor mark{};
    return &mark;
  }

  /// Maps a position in this graph to its node in the unsharded graph.
  int origin(int position) const { return origins_[position]; }

  void add(ggml_tensor* node, int origin, int uses) {
    nodes_.push_back(node);
    origins_.push_back(origin);
    node_uses_.push_back(uses);
  }

  /// Call it after the last `add`.
  void finish() {
    keys_.resize(2 * nodes_.size() + 1);
    used_.resize(ggml_bitset_size(keys_.size()));
    uses_.resize(keys_.size());
    ggml_hash_set set = hash_set();
    for (size_t index = 0; index < nodes_.size(); ++index)
      uses_[ggml_hash_insert(&set, nodes_[index])] = node_uses_[index];
    nodes_.push_back(end_mark());
  }

  ggml_cgraph view(int begin, int end) const { return graph_of(nodes_.data() + begin, end - begin); }

  /// Returns a graph of the given nodes, which may mix this graph's nodes with others.
  ggml_cgraph view(const std::vector<ggml_tensor*>& nodes) const { return graph_of(nodes.data(), int(nodes.size())); }

 private:
  ggml_cgraph graph_of(ggml_tensor* const* nodes, int count) const {
    ggml_cgraph graph{};
    graph.n_nodes = count;
    // Backends take a mutable graph, but only read it.
    graph.nodes = const_cast<ggml_tensor**>(nodes);
    graph.use_counts = const_cast<int32_t*>(uses_.data());
    graph.visited_hash_set = hash_set();
    return graph;
  }

  ggml_hash_set hash_set() const {
    return {keys_.size(), const_cast<ggml_bitset_t*>(used_.data()), const_cast<ggml_tensor**>(keys_.data())};
  }

  std::vector<ggml_tensor*> nodes_;
  std::vector<int> origins_;
  std::vector<int32_t> node_uses_;
  std::vector<ggml_tensor*> keys_;
  std::vector<ggml_bitset_t> used_;
  std::vector<int32_t> uses_;  ///< By slot of the hash set.
};

/// Holds tensors at stable addresses. A deque would allocate each tensor separately.
class TensorPool {
 public:
  ggml_tensor& add(const ggml_tensor& tensor = {}) {
    if (size_++ % kBlock == 0) blocks_.emplace_back().reserve(kBlock);
    return blocks_.back().emplace_back(tensor);
  }

  size_t size() const { return size_; }

 private:
  static constexpr size_t kBlock = 64;

  std::vector<std::vector<ggml_tensor>> blocks_;
  size_t size_ = 0;
};

}  // namespace shardscope::shard
