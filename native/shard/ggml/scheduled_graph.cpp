#include "shard/ggml/scheduled_graph.h"

#include <algorithm>

#include "shard/split/layout.h"

namespace shardscope::shard {

void ScheduledGraph::add_part(int device, const ggml_cgraph& part,
                              const std::vector<AllocationDependency>& part_dependencies) {
  if (part.n_nodes > 0) starts.insert(part.nodes[0]);
  for (int index = 0; index < part.n_nodes; ++index) devices[part.nodes[index]] = device;
  for (const AllocationDependency& dependency : part_dependencies)
    dependencies.emplace(dependency.until, dependency.tensor);
}

int ScheduledGraph::device_of(const ggml_tensor* node) const {
  const auto found = devices.find(node);
  return found == devices.end() ? kHost : found->second;
}

std::vector<std::pair<ggml_tensor*, int>> ScheduledGraph::leaves() const {
  std::vector<std::pair<ggml_tensor*, int>> found;
  std::unordered_set<const ggml_tensor*> seen;
  for (const bool views : {false, true}) {
    for (int index = 0; index < graph->n_nodes; ++index) {
      const ggml_tensor* node = graph->nodes[index];
      if (ggml_op_is_empty(node->op) != views) continue;
      for (ggml_tensor* source : node->src) {
        ggml_tensor* root = root_of(source);
        if (!root || root->op != GGML_OP_NONE || !seen.insert(root).second) continue;
        // A root that is only viewed reaches our devices as a copy, if at all.
        found.emplace_back(root, views ? kHost : device_of(node));
      }
    }
  }
  return found;
}

ggml_cgraph ScheduledGraph::subgraph(std::vector<ggml_tensor*>& nodes) const {
  ggml_cgraph part = *graph;
  part.nodes = nodes.data();
  part.n_nodes = int(nodes.size());
  part.uid = 0;
  return part;
}

Graph ScheduledGraph::capture(std::optional<int> device) const {
  std::vector<ggml_tensor*> nodes;
  std::copy_if(graph->nodes, graph->nodes + graph->n_nodes, std::back_inserter(nodes),
               [&](const ggml_tensor* node) { return device ? device_of(node) == *device : device_of(node) != kHost; });
  // Before allocation, only weights and caches have a buffer. Those on the host appear here only in unread views.
  return {subgraph(nodes), [](const Node& root) {
            return Location{root.tensor.buffer ? MemoryKind::planned : MemoryKind::compute, {}};
          }};
}

std::optional<std::string> name_of_original(const std::string& name) {
  const size_t first = name.find('#');
  if (first == std::string::npos) return std::nullopt;
  return name.substr(first + 1, name.find('#', first + 1) - first - 1);
}

}  // namespace shardscope::shard
