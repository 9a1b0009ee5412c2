#include "shard/planner/labels.h"

#include <algorithm>
#include <numeric>

#include "shard/split/layout.h"
#include "shard/split/plan.h"
#include "shard/split/rules.h"

namespace shardscope::shard {
namespace {

/// One walk over one graph.
class Labeller {
 public:
  Labeller(const Graph& graph, const Alignments& alignments, Labels& labels)
      : graph_(graph),
        alignments_(alignments),
        labels_(labels),
        atoms_(labels.atoms),
        results_(graph.size()),
        planned_(graph.size()) {}

  void walk() {
    for (int index = 0; index < graph_.size(); ++index) {
      const Node& node = graph_[index];
      if (node.root == index && node.location.kind == MemoryKind::planned) {
        planned_[index] = &labels_.tensors.at(Plan::key_of(node.tensor));
      }
      if (node.runs && node.location.kind != MemoryKind::host) visit(index);
    }
  }

 private:
  using Sources = std::array<Pattern, GGML_MAX_SRC>;

  void visit(int index) {
    const Node& node = graph_[index];
    Sources sources;
    for_each_source(graph_, index, [&](int slot, int source) { sources[slot] = labels_of(source); });
    const bool is_unlabelled = std::all_of(sources.begin(), sources.end(), std::mem_fn(&Pattern::is_whole));
    if (is_unlabelled && !starts_a_split(index)) return;

    const std::vector<Factor> factors = factors_of(node.tensor);
    const Factor* factor = is_unlabelled ? find_output_rows(factors) : find_carrier(index, factors, sources);
    if (!factor || !destination_can_follow(index)) {
      for (const Pattern& source : sources) atoms_.mirror(source);
      return;
    }

    const int64_t length = atom_length(factor->extent);
    Pattern split = is_unlabelled ? atoms_.create(factor->extent / length, length) : agree(index, *factor, sources);
    split = aligned(split, alignment_of(node.tensor, *factor, alignments_));
    if (split.is_uniform()) return atoms_.mirror(split);
    for_each_source(graph_, index, [&](int slot, int source) { impose(*factor, slot, source, atoms_.find(split)); });

    split = atoms_.find(split);
    if (factor->is_summed()) {
      // An element that several devices hold would enter the sum several times.
      if (contains_mirrored(split)) atoms_.mirror(split);
    } else if (node.root == index) {
      results_[index] = aligned(factor->expand_result(node.tensor, split), ggml_blck_size(node.tensor.type));
    }
  }

  /// Returns the atoms over a node's own flat index. A view joins atoms that differ within a cell of its outermost
  /// split axis.
  Pattern labels_of(int index) {
    const Node& node = graph_[index];
    Labelled* planned = planned_[node.root];
    if (ggml_is_empty(&node.tensor) || (planned && !planned->atoms)) return {};
    // Store the resolved pattern, so that the next reader need not build it again.
    Pattern& kept = planned ? *planned->atoms : results_[node.root];
    Pattern root = kept = atoms_.find(kept);
    if (node.root == index || root.is_whole()) return root;
    const std::optional<Geometry> geometry = Geometry::of_view(node.tensor);
    if (!geometry) {
      atoms_.mirror(root);
      return {};
    }
    return atoms_.find(find_axis(root, *geometry, join_).value().flattened(geometry->extents));
  }

  Labelled* unlabelled(int index) const {
    Labelled* planned = planned_[graph_[index].root];
    return planned && !planned->atoms ? planned : nullptr;
  }

  bool starts_a_split(int index) const {
    const Labelled* matrix = is_matrix_product(graph_[index].tensor) ? unlabelled(graph_[index].sources[0]) : nullptr;
    return matrix && !matrix->is_written;
  }

  /// An in-place operation takes its destination's split. We can choose that split only for a weight or a cache.
  bool destination_can_follow(int index) {
    return graph_[index].root == index || unlabelled(index) || !labels_of(index).is_whole();
  }

  static const Factor* find_output_rows(const std::vector<Factor>& factors) {
    const auto rows = std::find_if(factors.begin(), factors.end(), [](const Factor& factor) {
      return factor.result.unit == 1 && factor.extent > 1 && factor.sources[0].is_bound() &&
             !factor.sources[1].is_bound();
    });
    return rows == factors.end() ? nullptr : &*rows;
  }

  static bool varies_along(const Binding& binding, const Pattern& pattern) {
    return binding.is_bound() && pattern.period() > binding.unit &&
           binding.unit * binding.extent % pattern.period() == 0;
  }

  /// The factor along which the most labelled bytes can stay split.
  const Factor* find_carrier(int index, const std::vector<Factor>& factors, const Sources& sources) const {
    const Factor* best = nullptr;
    size_t most = 0;
    for (const Factor& factor : factors) {
      size_t bytes = 0;
      for_each_source(graph_, index, [&](int slot, int source) {
        if (varies_along(factor.sources[slot], sources[slot])) bytes += dense_bytes(graph_[source].tensor);
      });
      if (bytes > most) best = &factor;
      most = std::max(most, bytes);
    }
    return best;
  }

  /// Returns the split of the factor that the sources agree on. A mirrored source can be sliced to suit any split.
  Pattern agree(int index, const Factor& factor, const Sources& sources) {
    Pattern own;
    Pattern shared;
    for_each_source(graph_, index, [&](int slot, int /*source*/) {
      const Binding& binding = factor.sources[slot];
      if (!varies_along(binding, sources[slot])) return atoms_.mirror(sources[slot]);
      Pattern& split = binding.is_grouped ? shared : own;
      split = zip(split, factor.project(binding, sources[slot], join_).value(), [this](Atom a, Atom b) {
        return a == kMirrored ? b : b == kMirrored ? a : atoms_.join(a, b);
      });
    });
    return atoms_.find(zip(atoms_.find(own), shared, [](Atom a, Atom b) { return a == kMirrored ? b : a; }));
  }

  /// Makes a source follow the factor's split. It labels a new source, and records what a broadcast requires.
  void impose(const Factor& factor, int slot, int source, const Pattern& split) {
    const Binding& binding = factor.sources[slot];
    Labelled* fresh = unlabelled(source);
    if (fresh) fresh->atoms = Pattern();
    if (!binding.is_bound() || split.is_uniform()) return;

    const int64_t group_size = binding.is_grouped ? factor.extent / binding.extent : 1;
    const int64_t length = std::gcd(split.grain() / std::gcd(split.grain(), group_size), binding.extent);
    // New atoms repeat as the split does. Otherwise a view of several copies of a state would join all atoms of each
    // copy.
    const int64_t period =
        !binding.is_grouped && binding.extent % split.period() == 0 ? split.period() : binding.extent;
    if (fresh) fresh->atoms = create_for(graph_[source], binding.unit * length, binding.unit * period);
    const Pattern labels = labels_of(source);
    const Pattern own = factor.project(binding, labels, join_).value_or(Pattern());

    if (binding.is_grouped) {
      for (int64_t begin = 0; begin < factor.extent; begin += group_size) {
        Group& group = labels_.groups.emplace_back(Group{{}, own.run_at(begin).mask});
        split.for_each_run(begin, begin + group_size,
                           [&](int64_t, int64_t, Atom atom) { group.members.push_back(atom); });
      }
      return;
    }
    const auto join = [this](Atom a, Atom b) { return atoms_.join(a, b); };
    if (fresh && !labels.is_whole()) zip(own, split, join);
    // A source that is tiled over the factor needs every tile split alike.
    if (binding.extent < factor.extent) {
      split.for_each_run(binding.extent, factor.extent, [&](int64_t begin, int64_t end, Atom atom) {
        split.for_each_run(begin - binding.extent, end - binding.extent,
                           [&](int64_t, int64_t, Atom earlier) { join(atom, earlier); });
      });
    }
  }

  /// Creates atoms for a node's root. The node gets one atom per `length` elements, repeating every `period` elements.
  Pattern create_for(const Node& node, int64_t length, int64_t period) {
    const ggml_tensor& root = graph_[node.root].tensor;
    const auto geometry = node.tensor.view_src ? Geometry::of_view(node.tensor) : Geometry::dense(root);
    if (!geometry) return {};
    // From the node's flat index to the root's, by the dimension in which the atoms change.
    int dim = 0;
    int64_t inner = 1;
    while (inner * node.tensor.ne[dim] <= length && dim + 1 < GGML_MAX_DIMS) inner *= node.tensor.ne[dim++];
    if (length % inner != 0) return {};
    const int64_t stride = geometry->strides[dim];
    const int64_t reach = std::max<int64_t>(1, period / inner) * stride;

    int64_t root_period = 1;
    for (int axis = 0; axis < GGML_MAX_DIMS && root_period < reach; ++axis) root_period *= root.ne[axis];
    const int64_t root_length = std::gcd(std::gcd(length / inner * stride, root_period), geometry->offset);
    constexpr int64_t kMostAtoms = 1 << 20;
    if (root_period / root_length > kMostAtoms) return {};
    return aligned(atoms_.create(root_period / root_length, root_length), ggml_blck_size(root.type));
  }

  /// Joins the atoms within each block.
  Pattern aligned(const Pattern& pattern, int64_t block) {
    if (pattern.grain() % block == 0) return pattern;
    const int64_t blocks = std::lcm(pattern.period(), block) / block;
    return atoms_.find(pattern.sample({0, block, block, blocks}, join_).value().scaled(block));
  }

  static bool contains_mirrored(const Pattern& pattern) {
    const std::vector<Pattern::Run> runs = pattern.runs();
    return std::any_of(runs.begin(), runs.end(), [](const Pattern::Run& run) { return run.mask == kMirrored; });
  }

  const Graph& graph_;
  const Alignments& alignments_;
  Labels& labels_;
  Atoms& atoms_;
  const Merge join_ = [this](Atom a, Atom b) { return atoms_.join(a, b); };
  std::vector<Pattern> results_;    ///< By root.
  std::vector<Labelled*> planned_;  ///< By root.
};

void collect_tensors(const Graph& graph, Labels& labels) {
  for (int index = 0; index < graph.size(); ++index) {
    const Node& node = graph[index];
    if (node.location.kind != MemoryKind::planned) continue;
    const ggml_tensor& root = graph[node.root].tensor;
    Labelled& entry = labels.tensors.try_emplace(Plan::key_of(root), Labelled{&root}).first->second;
    entry.is_written |= node.runs;
    entry.is_only_multiplied &= !node.escapes;
    for (const int user : node.users) {
      const bool is_matrix = is_matrix_product(graph[user].tensor) && graph[user].sources[0] == index;
      entry.is_only_multiplied &= is_matrix && node.root == index;
    }
  }
}

}  // namespace

Labels label(const std::vector<Graph>& graphs, const Alignments& alignments) {
  Labels labels;
  for (const Graph& graph : graphs) collect_tensors(graph, labels);
  // A recurrent state is read before the write that labels it, so one walk is not enough.
  for (bool has_changed = true; has_changed;) {
    const size_t changes = labels.atoms.changes();
    labels.groups.clear();
    for (const Graph& graph : graphs) Labeller(graph, alignments, labels).walk();
    has_changed = labels.atoms.changes() != changes;
  }
  return labels;
}

}  // namespace shardscope::shard
