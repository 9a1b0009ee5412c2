#include "shard/split/decision_cache.h"

#include <cstring>

namespace shardscope::shard {

int DecisionCache::find(int index) {
  const Node& node = graph_[index];
  describe(index);
  std::vector<int64_t>& numbers = key_.numbers;
  numbers.push_back(node.is_given | node.runs << 1 |
                    (node.runs && node.root == index && may_stay_partial(graph_, index)) << 2);
  if (node.runs) {
    std::array<int64_t, GGML_MAX_OP_PARAMS / sizeof(int64_t)> parameters;
    std::memcpy(parameters.data(), node.tensor.op_params, sizeof parameters);
    numbers.insert(numbers.end(), parameters.begin(), parameters.end());
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
      const int source = node.sources[slot];
      if (source == kNoNode) continue;
      const bool is_destination = graph_[source].root == node.root;
      numbers.insert(numbers.end(), {slot, is_destination, source == index ? kNoNode : outlines_[source]});
    }
  }
  key_.pattern = node.location.pattern;
  const auto known = firsts_.find(key_);
  return known != firsts_.end() ? known->second : firsts_[key_] = index;
}

void DecisionCache::note(int index, const Decision& decision) {
  if (decision.representative != index) return outlines_.push_back(outlines_[decision.representative]);
  describe(index);
  key_.numbers.insert(key_.numbers.end(), {int(decision.state.kind), decision.stays_partial, decision.is_detached});
  key_.pattern = decision.state.pattern;
  outlines_.push_back(outline_numbers_.try_emplace(key_, int(outline_numbers_.size())).first->second);
}

void DecisionCache::describe(int index) {
  const Node& node = graph_[index];
  const ggml_tensor& t = node.tensor;
  key_.numbers = {t.op,
                  t.type,
                  t.ne[0],
                  t.ne[1],
                  t.ne[2],
                  t.ne[3],
                  int64_t(t.nb[0]),
                  int64_t(t.nb[1]),
                  int64_t(t.nb[2]),
                  int64_t(t.nb[3]),
                  int64_t(t.view_offs),
                  node.root == index ? kNoNode : outlines_[node.root],
                  int(node.location.kind),
                  node.location.is_repacked};
}

size_t DecisionCache::Hash::operator()(const Key& key) const {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  auto hash = uint64_t(key.pattern.run_at(0).length);
  for (const int64_t number : key.numbers) hash = (hash + uint64_t(number)) * kMultiplier;
  return size_t(hash ^ hash >> 32);
}

}  // namespace shardscope::shard
