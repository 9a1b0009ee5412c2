#include "shard/split/decide.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_set>

#include "ggml-impl.h"
#include "shard/split/layout.h"
#include "shard/split/rules.h"

namespace shardscope::shard {
namespace {

/// Whether the root's users are views that are only added to each other, as the results of experts are.
bool is_summed_by_views(const Graph& graph, int root) {
  std::unordered_set<int> terms;
  std::vector<int> sums;
  for (const int view : graph[root].users) {
    if (graph[view].tensor.op != GGML_OP_VIEW || graph[view].users.size() != 1) return false;
    terms.insert(view);
    sums.push_back(graph[view].users.front());
  }
  std::sort(sums.begin(), sums.end());
  return std::all_of(sums.begin(), sums.end(), [&](int sum) {
    const Node& node = graph[sum];
    const bool adds_terms = node.tensor.op == GGML_OP_ADD && node.runs && node.root == sum &&
                            terms.count(node.sources[0]) != 0 && terms.count(node.sources[1]) != 0 &&
                            ggml_are_same_shape(node.tensor.src[0], node.tensor.src[1]);
    if (!node.escapes && node.users.size() == 1) terms.insert(sum);
    return adds_terms;
  });
}

/// Decides an operation that runs.
class Chooser {
 public:
  Chooser(const Graph& graph, int index, const DecisionOf& decision_of, const Capabilities& devices)
      : graph_(graph), index_(index), node_(graph[index]), decision_of_(decision_of), devices_(devices) {}

  Decision choose() const {
    if (std::optional<Decision> linear = pass_summands()) return *linear;

    Decision best = mirrored();
    Cost best_cost = cost(best);
    if (best_cost == Cost{}) return best;
    best.rule = "gathered";
    for (const Factor& factor : factors_of(node_.tensor)) {
      // Each split source suggests a split of the factor.
      for_each_source(graph_, index_, [&](int slot, int source) {
        const Pattern& pattern = decision_of_(source).state.pattern;
        if (pattern.is_whole() || best_cost == Cost{}) return;
        const std::optional<Pattern> split = factor.project(factor.sources[slot], pattern, merge_equal);
        const std::optional<Decision> candidate = split ? divided(factor, *split) : std::nullopt;
        if (candidate && cost(*candidate) < best_cost) best_cost = cost(best = *candidate);
      });
    }
    return best;
  }

 private:
  /// Three byte counts, compared in order: weights and caches that are gathered or unreadable, other costly moves, and
  /// cheap local slices.
  using Cost = std::tuple<size_t, size_t, size_t>;

  /// A gather crosses between devices and makes them wait for each other; a slice does neither.
  static constexpr size_t kGatherWeight = 8;

  bool is_destination(int source) const { return graph_[source].root == node_.root; }

  Decision mirrored() const {
    Decision decision{State{}, "mirrored"};
    decision.needs.resize(GGML_MAX_SRC);
    while (!decision.needs.empty() && node_.sources[decision.needs.size() - 1] == kNoNode) decision.needs.pop_back();
    for_each_source(graph_, index_, [&](int slot, int source) {
      decision.writes_back |= is_destination(source) && must_gather(decision_of_(source), decision.needs[slot]);
    });
    return decision;
  }

  std::optional<Decision> pass_summands() const {
    unsigned partial_sources = 0;
    bool suits = node_.root == index_ && node_.tensor.type == GGML_TYPE_F32;
    for_each_source(graph_, index_, [&](int slot, int source) {
      if (decision_of_(source).settled().is_partial()) {
        partial_sources |= 1U << slot;
        // Delaying the all-reduce is pointless if it then has more values to sum.
        suits &= ggml_nelements(&node_.tensor) <= ggml_nelements(&graph_[source].tensor);
      } else {
        suits &= !must_gather(decision_of_(source), State{});
      }
    });
    if (partial_sources == 0 || !suits || !is_linear(node_.tensor, partial_sources)) return std::nullopt;

    Decision decision = mirrored();
    decision.state = State::partial();
    decision.rule = "linear in summands";
    for (size_t slot = 0; slot < decision.needs.size(); ++slot) {
      if ((partial_sources >> slot & 1U) != 0) decision.needs[slot] = State::partial();
    }
    return decision;
  }

  std::optional<Decision> divided(const Factor& factor, const Pattern& split) const {
    Decision decision = mirrored();
    decision.rule = factor.rule;
    decision.writes_back = false;
    decision.rebases_indices = factor.rebases_indices;
    decision.state = factor.is_summed() ? State::partial() : State::of(factor.expand_result(node_.tensor, split));

    bool is_legal = is_block_aligned(decision.state.pattern, node_.tensor.type);
    if (node_.root != index_)
      is_legal &= view_pattern(node_.tensor, decision_of_(node_.root).state.pattern, devices_.count).has_value();
    if (factor.is_summed()) is_legal &= is_disjoint(split) && node_.tensor.type == GGML_TYPE_F32;
    for_each_source(graph_, index_, [&](int slot, int source) {
      const std::optional<Pattern> need = factor.expand(factor.sources[slot], split, devices_.count);
      const Decision& have = decision_of_(source);
      is_legal &= need && is_block_aligned(*need, graph_[source].tensor.type);
      if (!is_legal) return;
      decision.needs[slot] = State::of(*need);
      // Writing to a converted copy would lose the result.
      if (is_destination(source)) is_legal &= !have.is_detached && have.state.pattern == *need;
    });
    for (int device = 0; device < devices_.count && devices_.accepts; ++device)
      is_legal = is_legal && is_accepted(decision, device);
    return is_legal ? std::optional(decision) : std::nullopt;
  }

  bool is_accepted(const Decision& decision, int device) const {
    const Part part(graph_, index_, decision, decision_of_, device);
    return part.is_idle() || devices_.accepts(device, part.operation(), node_.tensor);
  }

  Cost cost(const Decision& decision) const {
    Cost cost;
    for_each_source(graph_, index_, [&](int slot, int source) {
      const Decision& have = decision_of_(source);
      const bool gathers = must_gather(have, decision.needs[slot]);
      if (!gathers && have.state.pattern == decision.needs[slot].pattern) return;
      const bool is_planned = graph_[source].location.kind == MemoryKind::planned;
      auto& [worst, costly, cheap] = cost;
      const size_t bytes = dense_bytes(graph_[source].tensor) * (gathers ? kGatherWeight : 1);
      const bool is_prohibitive = (gathers && is_planned) || graph_[source].location.is_repacked;
      (is_prohibitive ? worst : gathers || is_planned ? costly : cheap) += bytes;
    });
    return cost;
  }

  const Graph& graph_;
  int index_;
  const Node& node_;
  const DecisionOf& decision_of_;
  const Capabilities& devices_;
};

Decision decide_view(const Node& node, const Decision& root, int devices) {
  if (root.settled().is_partial()) return {State::partial(), "view", true};
  const std::optional<Pattern> pattern = view_pattern(node.tensor, root.state.pattern, devices);
  Decision decision{State::of(pattern.value_or(Pattern())), pattern ? "view" : "view across shards"};
  decision.is_detached = !pattern;
  return decision;
}

const char* why_idle(const Node& node) {
  if (node.is_given) return node.location.kind == MemoryKind::planned ? "plan" : "input";
  return ggml_is_empty(&node.tensor) ? "empty" : "not computed";
}

}  // namespace

Decision decide(const Graph& graph, int index, const DecisionOf& decision_of, const Capabilities& devices) {
  const Node& node = graph[index];
  if (node.location.kind == MemoryKind::host) return {{State::Kind::host, {}}, "host"};
  const bool is_root = node.root == index;
  if (!node.runs) {
    Decision idle =
        is_root ? Decision{State::of(node.location.pattern)} : decide_view(node, decision_of(node.root), devices.count);
    if (is_root || !(node.is_given || ggml_op_is_empty(node.tensor.op))) idle.rule = why_idle(node);
    return idle;
  }

  Decision decision = Chooser(graph, index, decision_of, devices).choose();
  if (is_root) {
    decision.stays_partial = decision.state.is_partial() && may_stay_partial(graph, index);
  } else if (decision.writes_back) {
    const Decision view = decide_view(node, decision_of(node.root), devices.count);
    decision.state = view.state;
    decision.is_detached = view.is_detached;
  }
  return decision;
}

bool may_stay_partial(const Graph& graph, int root) {
  if (graph[root].escapes) return false;
  if (graph[root].users.size() > 1) return is_summed_by_views(graph, root);
  int user = graph[root].users.front();
  while (ggml_op_is_empty(graph[user].tensor.op) && graph[user].users.size() == 1) user = graph[user].users.front();
  return graph[user].runs && graph[user].root == user;
}

bool must_gather(const Decision& source, const State& need) {
  return source.is_detached || !covers(source.state.pattern, need.pattern);
}

Part::Part(const Graph& graph, int index, const Decision& decision, const DecisionOf& decision_of, int device) {
  const auto part_of = [&](int node, const Pattern& pattern, bool is_in_place) {
    ggml_tensor part = graph[node].tensor;
    const ShardLayout layout = is_in_place && part.view_src
                                   ? view_layout(part, decision_of(graph[node].root).state.pattern, device)
                                   : dense_layout(part, pattern, device);
    layout.apply_to(part);
    // A device must give the same answer before and after the graph is allocated.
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
