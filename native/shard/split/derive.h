#pragma once

#include <vector>

#include "shard/split/decide.h"
#include "shard/split/decision_cache.h"

namespace shardscope::shard {

/// Decides every node. Sources come first in a graph, so this is one loop, whatever the graph's depth.
template <typename Decide = decltype(decide)>
std::vector<Decision> derive(const Graph& graph, const Capabilities& devices, const Decide& decide_node = decide) {
  std::vector<Decision> decisions;
  decisions.reserve(graph.size());
  const DecisionOf earlier = [&](int index) -> const Decision& { return decisions.at(index); };
  DecisionCache cache(graph);
  for (int index = 0; index < graph.size(); ++index) {
    const int representative = cache.find(index);
    decisions.push_back(representative == index ? decide_node(graph, index, earlier, devices)
                                                : decisions[representative]);
    decisions.back().representative = representative;
    cache.note(index, decisions.back());
  }
  return decisions;
}

}  // namespace shardscope::shard
