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

/// A dry run's graph. ggml's scheduler has divided it among the backends, but has not allocated it.
struct ScheduledGraph {
  static constexpr int kHost = -1;

  ggml_cgraph* graph = nullptr;
  std::unordered_map<const ggml_tensor*, int> devices;  ///< Each node's shard device. The other nodes are on the host.
  std::unordered_set<const ggml_tensor*> starts;        ///< The first node of each part that a shard device got.
  std::multimap<const ggml_tensor*, ggml_tensor*> dependencies;  ///< The tensors that stay alive until a node has run.

  void add_part(int device, const ggml_cgraph& part, const std::vector<AllocationDependency>& part_dependencies);

  int device_of(const ggml_tensor* node) const;

  /// Returns the roots that no node computes, each with the device of its first user. They include the scheduler's
  /// copies of inputs, which are not among the graph's own leaves.
  std::vector<std::pair<ggml_tensor*, int>> leaves() const;

  /// Some of the nodes, with the use counts of the whole.
  ggml_cgraph subgraph(std::vector<ggml_tensor*>& nodes) const;

  /// Copies all that one shard device computes, or all of them, for the planner.
  Graph capture(std::optional<int> device) const;
};

/// The scheduler names its copy of another backend's tensor `BACKEND#NAME#NUMBER`, and keeps no other link.
std::optional<std::string> name_of_original(const std::string& name);

}  // namespace shardscope::shard
