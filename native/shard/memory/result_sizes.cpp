#include "shard/memory/result_sizes.h"

#include <algorithm>

#include "ggml-impl.h"
#include "shard/memory/memory.h"
#include "shard/memory/planned_storage.h"
#include "shard/split/decide.h"
#include "shard/split/derive.h"

namespace shardscope::shard {
namespace {

size_t largest_part(const Setup& setup, const Graph& graph, int index, const std::vector<Decision>& decisions) {
  const DecisionOf decision_of = [&](int node) -> const Decision& { return decisions[node]; };
  size_t bytes = 0;
  for (int device = 0; device < setup.devices(); ++device) {
    const Part part(graph, index, decisions[index], decision_of, device);
    if (!part.is_idle()) bytes = std::max(bytes, setup.members[device].allocation_size(part.operation()));
  }
  return bytes;
}

}  // namespace

size_t bytes_per_device(const Setup& setup, const ggml_tensor& root) {
  if (const ResultSize* sized = ResultSize::of(root)) return sized->bytes;
  size_t bytes = 0;
  for (const Member& member : setup.members) bytes = std::max(bytes, member.allocation_size(root));
  return bytes;
}

void ResultSizes::assign(const ggml_cgraph& graph) {
  if (setup_.devices() == 1 || !setup_.divides_compute_memory) return;
  const Graph captured(graph, [&](const Node& root) { return locate(root.tensor); });
  const std::vector<Decision> decisions = derive(captured, setup_.capabilities());
  std::vector<size_t> bytes_by_representative(captured.size());

  for (int index = 0; index < captured.size(); ++index) {
    const Node& node = captured[index];
    if (node.is_given || node.root != index || node.tensor.buffer) continue;
    // The scheduler lends the graph so that backends can change it.
    auto* result = const_cast<ggml_tensor*>(node.origin);
    result->extra = nullptr;
    if (node.runs && decisions[index].state.kind == State::Kind::split) {
      size_t& bytes = bytes_by_representative[decisions[index].representative];
      if (bytes == 0) bytes = largest_part(setup_, captured, index, decisions);
      result->extra = &(sizes_[result] = {decisions[index].state.pattern, bytes});
    }
    widen_sources(*result);
  }
}

Location ResultSizes::locate(const ggml_tensor& root) const {
  if (!root.buffer) return {MemoryKind::compute, ResultSize::of(root) ? ResultSize::of(root)->pattern : Pattern()};
  const bool is_stand_in = setup_.is_dry && root.buffer->buft == memory_.type();
  return is_stand_in ? PlannedStorage::predict_location(setup_, root) : memory_.locate(root);
}

/// The allocator may run an operation in place, over its source. The source must then be as large as the result, and so
/// must the source's own sources.
void ResultSizes::widen_sources(const ggml_tensor& result) {
  const size_t bytes = bytes_per_device(setup_, result);
  for (std::vector<const ggml_tensor*> waiting{&result}; !waiting.empty();) {
    const ggml_tensor* user = waiting.back();
    waiting.pop_back();
    if (!ggml_op_can_inplace(user->op)) continue;
    for (const ggml_tensor* source : user->src) {
      if (!source || !ggml_are_same_layout(user, source)) continue;
      const ggml_tensor* root = root_of(source);
      if (root->buffer || !ResultSize::of(*root) || ResultSize::of(*root)->bytes >= bytes) continue;
      sizes_.at(root).bytes = bytes;
      waiting.push_back(root);
    }
  }
}

}  // namespace shardscope::shard
