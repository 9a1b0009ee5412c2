#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ggml-impl.h"
#include "shard/devices/setup.h"
#include "shard/split/graph.h"

namespace shardscope::shard {

/// A dry run's graph: divided among the backends by the scheduler, but not allocated.
struct ScheduledGraph {
  static constexpr int kHost = -1;

  ggml_cgraph* graph = nullptr;
  std::unordered_map<const ggml_tensor*, int> devices;  ///< Which of our devices has a node. The host has the rest.
  std::unordered_set<const ggml_tensor*> starts;        ///< The first node of each part that one of them has.
  std::multimap<const ggml_tensor*, ggml_tensor*> dependencies;  ///< The tensors that stay alive until a node has run.

  void add_part(int device, const ggml_cgraph& part, const std::vector<AllocationDependency>& part_dependencies);

  int device_of(const ggml_tensor* node) const;

  /// The roots that no node computes, each with the device of the first operation that uses it. The scheduler's
  /// copies of inputs are among them, though not among the graph's leaves.
  std::vector<std::pair<ggml_tensor*, int>> leaves() const;

  /// Some of the nodes, with the use counts of the whole.
  ggml_cgraph subgraph(std::vector<ggml_tensor*>& nodes) const;

  /// All that our devices compute, as the planner takes it.
  Graph capture() const;
};

/// The scheduler names its copy of another backend's tensor `BACKEND#NAME#NUMBER`, and keeps no other link.
std::optional<std::string> name_of_original(const std::string& name);

}  // namespace shardscope::shard
