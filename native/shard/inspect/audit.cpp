#include "shard/inspect/audit.h"

#include <algorithm>

#include "ggml-cpp.h"
#include "shard/memory/floats.h"
#include "shard/memory/transfer.h"
#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

/// A whole weight can be too large for `malloc`.
constexpr size_t kBlocksPerAudit = size_t{1} << 18;

template <typename Value>
std::vector<Value> part_of(const std::vector<Value>& whole, const Pattern& pattern, int device) {
  std::vector<Value> part;
  pattern.for_each_run(0, int64_t(whole.size()), [&](int64_t begin, int64_t end, DeviceMask mask) {
    if (holds(mask, device)) part.insert(part.end(), whole.begin() + begin, whole.begin() + end);
  });
  return part;
}

double summand_error(ggml_tensor* shard, const Member& member, ggml_backend_t cpu) {
  constexpr size_t kNodes = size_t{4} * GGML_MAX_SRC;
  const ggml_context_ptr context(ggml_init({ggml_graph_overhead_custom(kNodes, false), nullptr, true}));
  ggml_cgraph* graph = ggml_new_graph_custom(context.get(), kNodes, false);
  ggml_graph_add_node(graph, shard);
  const ggml_backend_ptr backend(ggml_backend_dev_init(member.device, nullptr));
  double error = 0;
  const auto compare = [](int /*index*/, ggml_tensor* actual, ggml_tensor* expected, void* result) {
    *static_cast<double*>(result) = normalized_error(read_floats(*actual), read_floats(*expected));
    return true;
  };
  ggml_backend_compare_graph_backend(backend.get(), cpu, graph, compare, &error, nullptr, 0);
  return error;
}

}  // namespace

std::optional<Deviation> audit_bytes(const ggml_tensor& root, const char* expected) {
  const Storage& storage = Storage::of(root);
  const Pattern pattern = storage.state_of(root).pattern;
  const auto size = int64_t(dense_bytes(root));
  const auto stride = int64_t(kBlocksPerAudit * ggml_type_size(root.type));
  for (int64_t begin = 0; begin < size; begin += stride) {
    const ByteRange range{in_bytes(pattern, root.type), begin, std::min(size, begin + stride)};
    for (int device = 0; device < storage.devices(); ++device) {
      std::vector<char> part(range.local_size(device));
      if (part.empty()) continue;
      range.pack(device, expected + begin, part.data());
      std::vector<char> actual(part.size());
      const ggml_tensor shard = storage.shard_of(root, pattern, device);
      ggml_backend_tensor_get(&shard, actual.data(), range.local_begin(device), actual.size());
      if (actual == part) continue;
      return Deviation{storage.member(device).name,
                       normalized_error(to_floats(root.type, actual), to_floats(root.type, part))};
    }
  }
  return std::nullopt;
}

Deviation audit_result(const Program& program, const std::vector<float>& expected, ggml_backend_t cpu) {
  const int index = program.graph.size() - 1;
  const Storage& storage = Storage::of(program.graph[program.graph[index].root].tensor);
  const State& state = program.decisions[index].state;
  Deviation worst{"", -1};
  for (int device = 0; device < int(program.shards[index].size()); ++device) {
    ggml_tensor* shard = program.shards[index][device];
    const double error = state.is_partial()
                             ? summand_error(shard, storage.member(device), cpu)
                             : normalized_error(read_floats(*shard), part_of(expected, state.pattern, device));
    if (error > worst.error) worst = {storage.member(device).name, error};
  }
  return worst;
}

}  // namespace shardscope::shard
