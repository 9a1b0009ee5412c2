#include "shard/split/part.h"

#include "shard/split/layout.h"

namespace shardscope::shard {

Part::Part(const Graph& graph, int index, const Decision& decision, const DecisionOf& decision_of, int device) {
  const auto part_of = [&](int node, const Pattern& pattern, bool is_in_place) {
    ggml_tensor part = graph[node].tensor;
    const ShardLayout layout = is_in_place && part.view_src
                                   ? view_layout(part, decision_of(graph[node].root).state.pattern, device)
                                   : dense_layout(part, pattern, device);
    layout.apply_to(part);
    // A device must say the same of it before and after the graph is allocated.
    part.buffer = nullptr;
    part.data = part.extra = nullptr;
    return part;
  };
  result_ = part_of(index, decision.state.pattern, true);
  for_each_source(graph, index, [&](int slot, int source) {
    const Decision& have = decision_of(source);
    const Pattern& need = decision.needs[slot].pattern;
    result_.src[slot] = &(sources_[slot] = part_of(source, need, !have.is_detached && have.state.pattern == need));
  });
}

}  // namespace shardscope::shard
