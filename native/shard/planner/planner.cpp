#include "shard/planner/planner.h"

#include <algorithm>
#include <numeric>

#include "shard/planner/balance.h"
#include "shard/planner/labels.h"
#include "shard/split/derive.h"
#include "shard/split/layout.h"
#include "shard/split/rules.h"

namespace shardscope::shard {
namespace {

/// This fraction of the weights may stay mirrored. Beyond it, saving memory is worth more all-reduces.
constexpr double kMirroredAllowance = 0.1;

/// Splits the largest mirrored matrices along their input. Their output is needed whole, as with a single head, ALiBi,
/// or a norm across all heads. Each split costs an all-reduce, and leaves the nodes around it unchanged.
void split_leftovers(Labels& labels) {
  double total = 0;
  double mirrored = 0;
  std::vector<Labelled*> matrices;
  for (auto& [key, entry] : labels.tensors) {
    if (entry.is_written) continue;
    const auto bytes = double(dense_bytes(*entry.tensor));
    total += bytes;
    if (!labels.atoms.find(entry.atoms.value_or(Pattern())).is_whole()) continue;
    mirrored += bytes;
    if (entry.is_only_multiplied) matrices.push_back(&entry);
  }
  std::stable_sort(matrices.begin(), matrices.end(), [](const Labelled* a, const Labelled* b) {
    return dense_bytes(*a->tensor) > dense_bytes(*b->tensor);
  });

  for (Labelled* matrix : matrices) {
    const ggml_tensor& tensor = *matrix->tensor;
    const int64_t length = std::lcm(atom_length(tensor.ne[0]), ggml_blck_size(tensor.type));
    if (mirrored <= kMirroredAllowance * total) break;
    if (tensor.ne[0] < 2 * length) continue;
    matrix->atoms = labels.atoms.create(tensor.ne[0] / length, length);
    mirrored -= double(dense_bytes(tensor));
  }
}

std::vector<Decision> derive_under(const Plan& plan, Graph& graph, const Capabilities& devices) {
  graph.relocate([&](const Node& root) {
    const MemoryKind kind = root.location.kind;
    return Location{kind, kind == MemoryKind::planned ? plan.pattern_of(root.tensor) : Pattern()};
  });
  return derive(graph, devices);
}

/// Mirrors each weight or cache that the plan would gather at every step. Returns whether there was any.
bool mirror_gathered(Graph& graph, Plan& plan, const Capabilities& devices) {
  const std::vector<Decision> decisions = derive_under(plan, graph, devices);
  bool has_changed = false;
  for (int index = 0; index < graph.size(); ++index) {
    if (!graph[index].runs) continue;
    for_each_source(graph, index, [&](int slot, int source) {
      if (graph[source].location.kind != MemoryKind::planned) return;
      if (!must_gather(decisions[source], decisions[index].needs[slot])) return;
      plan.set(Plan::key_of(graph[graph[source].root].tensor), Pattern());
      has_changed = true;
    });
  }
  return has_changed;
}

/// Whether the kernels for repacked matrices can run this product. They take a plain matrix or a stack of experts, with
/// F32 input, split as in the plan. The kernels for a plain matrix ignore the input's strides.
bool suits_repacking(const ggml_tensor& product, const State& have, const State& need) {
  const ggml_tensor* input = product.src[1];
  const int dimensions = ggml_n_dims(product.src[0]);
  const bool has_kernel =
      product.op == GGML_OP_MUL_MAT ? dimensions == 2 && ggml_is_contiguous(input) : dimensions == 3;
  return has_kernel && input->type == GGML_TYPE_F32 && have == need;
}

void mark_matrices(std::vector<Graph>& graphs, const Labels& labels, Plan& plan, const Capabilities& devices) {
  std::map<std::string, bool> is_matrix;
  for (Graph& graph : graphs) {
    const std::vector<Decision> decisions = derive_under(plan, graph, devices);
    for (int index = 0; index < graph.size(); ++index) {
      const Node& node = graph[index];
      if (!node.runs || !is_matrix_product(node.tensor) || graph[node.sources[0]].location.kind != MemoryKind::planned)
        continue;
      const std::string key = Plan::key_of(graph[graph[node.sources[0]].root].tensor);
      const Labelled& entry = labels.tensors.at(key);
      is_matrix.try_emplace(key, entry.is_only_multiplied && !entry.is_written).first->second &=
          suits_repacking(node.tensor, decisions[node.sources[0]].state, decisions[index].needs[0]);
    }
  }
  for (const auto& [key, suits] : is_matrix) {
    if (suits) plan.mark_as_matrix(key);
  }
}

}  // namespace

Plan make_plan(std::vector<Graph> graphs, const Capabilities& devices, const std::vector<double>& shares) {
  Labels labels = label(graphs, devices.alignments);
  split_leftovers(labels);
  Plan plan = balance(labels, shares, devices.alignments);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (Graph& graph : graphs) has_changed |= mirror_gathered(graph, plan, devices);
  }
  mark_matrices(graphs, labels, plan, devices);
  return plan;
}

}  // namespace shardscope::shard
