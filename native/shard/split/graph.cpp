#include "shard/split/graph.h"

#include <cstring>
#include <unordered_map>

#include "ggml-impl.h"

namespace shardscope::shard {
namespace {

bool is_selected(const ggml_tensor& tensor) {
  return (tensor.flags & GGML_TENSOR_FLAG_COMPUTE) != 0;
}

bool computes(const ggml_tensor& tensor) {
  if (ggml_op_is_empty(tensor.op) || !is_selected(tensor) || ggml_is_empty(&tensor)) return false;
  const bool writes_nothing = tensor.op == GGML_OP_SET_ROWS && ggml_is_empty(tensor.src[0]);
  return !writes_nothing;
}

/// Counts the uses in the whole step, of which `graph` may be a part. Returns -1 if that is unknown.
int count_all_uses(const ggml_cgraph& graph, const ggml_tensor* tensor) {
  if (!graph.use_counts || graph.visited_hash_set.size == 0) return -1;
  const size_t slot = ggml_hash_find(&graph.visited_hash_set, tensor);
  const bool is_known = slot != GGML_HASHSET_FULL && ggml_bitset_get(graph.visited_hash_set.used, slot);
  return is_known ? graph.use_counts[slot] : -1;
}

template <typename... Values>
void append(std::string& bytes, const Values&... values) {
  std::array<char, (sizeof(Values) + ...)> packed;
  char* next = packed.data();
  ((std::memcpy(next, &values, sizeof(Values)), next += sizeof(Values)), ...);
  bytes.append(packed.data(), packed.size());
}

}  // namespace

Graph::Graph(const ggml_cgraph& graph, const Locate& locate) {
  std::unordered_map<const ggml_tensor*, int> indices(2 * size_t(graph.n_nodes));
  nodes_.reserve(2 * size_t(graph.n_nodes));

  const auto add = [&](const ggml_tensor* tensor, int root, bool is_given) {
    const int index = size();
    Node& node = nodes_.emplace_back(Node{*tensor, tensor, {}, root == kNoNode ? index : root});
    node.sources.fill(kNoNode);
    node.is_given = is_given || tensor->op == GGML_OP_NONE;
    node.runs = !node.is_given && computes(*tensor);
    return indices[tensor] = index;
  };
  const auto find = [&](const ggml_tensor* tensor, int root) {
    const auto known = indices.find(tensor);
    return known != indices.end() ? known->second : add(tensor, root, true);
  };
  // ggml points every view straight at its root, so this never goes deeper.
  const auto root_of = [&](const ggml_tensor* tensor) {
    return tensor->view_src ? find(tensor->view_src, kNoNode) : kNoNode;
  };

  for (int position = 0; position < graph.n_nodes; ++position) {
    const ggml_tensor* tensor = graph.nodes[position];
    std::array<int, GGML_MAX_SRC> sources{};
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
      const ggml_tensor* source = tensor->src[slot];
      sources[slot] = source && source != tensor ? find(source, root_of(source)) : kNoNode;
    }
    const int index = add(tensor, root_of(tensor), false);
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
      nodes_[index].sources[slot] = tensor->src[slot] == tensor ? index : sources[slot];
    }
  }

  link();
  find_escapes(graph);
  relocate(locate);
}

void Graph::relocate(const Locate& locate) {
  for (int index = 0; index < size(); ++index) {
    Node& node = nodes_[index];
    node.location = node.root == index ? locate(node) : nodes_[node.root].location;
    // What a compute buffer held before is about to be overwritten.
    if (node.root == index && !node.is_given && node.location.kind == MemoryKind::compute) node.location.pattern = {};
  }
}

std::string Graph::fingerprint() const {
  std::string bytes;
  bytes.reserve(nodes_.size() * sizeof(ggml_tensor));
  for (const Node& node : nodes_) {
    const ggml_tensor& tensor = node.tensor;
    // An address also identifies its buffer, since our buffers never share addresses.
    const void* address = node.location.kind == MemoryKind::host ? nullptr : tensor.data;
    append(bytes, tensor.op, tensor.type, tensor.ne, tensor.nb, tensor.op_params, tensor.flags, tensor.view_offs,
           address, node.sources, node.root, node.is_given, node.escapes);
    bytes.append(tensor.name, std::strlen(tensor.name) + 1);
    if (node.is_given && node.location.kind == MemoryKind::compute) {
      for (const Pattern::Run& run : node.location.pattern.runs()) append(bytes, run.length, run.mask);
    }
  }
  return bytes;
}

void Graph::link() {
  for (int index = 0; index < size(); ++index) {
    Node& node = nodes_[index];
    node.tensor.view_src = node.root == index ? nullptr : &nodes_[node.root].tensor;
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
      const int source = node.sources[slot];
      node.tensor.src[slot] = source == kNoNode ? nullptr : &nodes_[source].tensor;
      if (source != kNoNode && source != index && is_selected(node.tensor)) nodes_[source].users.push_back(index);
    }
  }
}

void Graph::find_escapes(const ggml_cgraph& graph) {
  std::vector<int> uses_here(nodes_.size());
  for (const Node& node : nodes_) {
    for (const int source : node.sources) {
      if (source != kNoNode) ++uses_here[source];
    }
  }
  for (int index = 0; index < size(); ++index) {
    const Node& node = nodes_[index];
    const bool is_result = node.users.empty() || (node.tensor.flags & GGML_TENSOR_FLAG_OUTPUT) != 0;
    if (is_result || count_all_uses(graph, node.origin) != uses_here[index]) nodes_[node.root].escapes = true;
  }
}

}  // namespace shardscope::shard
