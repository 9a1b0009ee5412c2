#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "ggml.h"
#include "shard/split/pattern.h"

namespace shardscope::shard {

constexpr int kNoNode = -1;

/// The kind of memory that a root tensor is in.
enum class MemoryKind {
  compute,  ///< For one step.
  planned,  ///< A weight or a cache.
  host,
};

/// Where a root tensor is, and how it is stored there.
struct Location {
  MemoryKind kind = MemoryKind::compute;
  Pattern pattern;           ///< The pattern of the value that is there before the graph runs.
  bool is_repacked = false;  ///< Only a product can read it.
};

/// One tensor of a `Graph`. Other nodes are named by their index.
struct Node {
  ggml_tensor tensor;         ///< A copy. Its sources and root point at the other nodes' copies.
  const ggml_tensor* origin;  ///< llama.cpp's own, which is valid only while it schedules this step.
  std::array<int, GGML_MAX_SRC> sources;
  int root;                ///< The node that owns the memory: itself, unless it is a view or works in place.
  Location location;       ///< Of the root.
  bool is_given = false;   ///< It comes from outside: a weight, an input, or an earlier graph's result.
  bool runs = false;       ///< It is an operation that computes something in this step.
  bool escapes = false;    ///< For a root: it may be read after this graph.
  std::vector<int> users;  ///< One entry per use. Nodes that are not part of this step are left out.
};

/// A private copy of a ggml graph, with sources before their users. llama.cpp recycles its tensor structs, so
/// nothing that outlives a call may point at them.
class Graph {
 public:
  using Locate = std::function<Location(const Node& root)>;

  Graph(const ggml_cgraph& graph, const Locate& locate);
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  int size() const { return int(nodes_.size()); }
  const Node& operator[](int index) const { return nodes_[index]; }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

  /// Asks again where every root lives.
  void relocate(const Locate& locate);

  /// Two graphs have the same fingerprint exactly if one program serves both.
  std::string fingerprint() const;

 private:
  void link();
  void find_escapes(const ggml_cgraph& graph);

  std::vector<Node> nodes_;
};

/// Calls `visit(slot, source)` for each source. A cast lists itself as one, which is left out.
template <typename Visit>
void for_each_source(const Graph& graph, int index, Visit visit) {
  for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
    const int source = graph[index].sources[slot];
    if (source != kNoNode && source != index) visit(slot, source);
  }
}

}  // namespace shardscope::shard
