#pragma once

#include <vector>

#include "shard/decide.h"

namespace shardscope::shard {

/// Every node's decision. Sources come first in a graph, so this is one loop, whatever the graph's depth.
template <typename Decide = decltype(decide)>
std::vector<Decision> derive(const Graph& graph, const Devices& devices, const Decide& decide_node = decide) {
  std::vector<Decision> decisions;
  decisions.reserve(graph.size());
  const DecisionOf earlier = [&](int index) -> const Decision& { return decisions.at(index); };
  for (int index = 0; index < graph.size(); ++index) decisions.push_back(decide_node(graph, index, earlier, devices));
  return decisions;
}

}  // namespace shardscope::shard
