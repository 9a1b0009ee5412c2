#include "shard/compile/shard_maker.h"

#include <cstring>

#include "shard/error.h"

namespace shardscope::shard {
namespace {

/// Enough for each part of a fused projection.
constexpr size_t kMostCopiesPerSlice = 4;

/// Returns the source and target of each strided copy that packs a device's shard of a dense tensor.
std::vector<std::pair<ShardLayout, ShardLayout>> slice_copies(const ggml_tensor& whole, const Pattern& need,
                                                              int device) {
  const int64_t elements = ggml_nelements(&whole);
  const int64_t period = !need.is_uniform() && elements % need.period() == 0 ? need.period() : elements;
  const size_t size = ggml_type_size(whole.type);
  const auto layout = [&](int64_t begin, int64_t length, int64_t pitch) {
    const size_t plane = elements / period * pitch * size;
    return ShardLayout{{length, elements / period, 1, 1}, {size, pitch * size, plane, plane}, begin * size};
  };
  std::vector<std::pair<ShardLayout, ShardLayout>> copies;
  need.for_each_run(0, period, [&](int64_t begin, int64_t end, DeviceMask mask) {
    if (!holds(mask, device)) return;
    copies.emplace_back(layout(begin, end - begin, period),
                        layout(need.held_before(device, begin), end - begin, need.held_before(device, period)));
  });
  return copies;
}

}  // namespace

Shards ShardMaker::own(int index) {
  const Node& node = program_.graph[index];
  if (program_.decisions[index].is_detached) return {};
  Storage* storage = node.root == index ? &Storage::of(node.tensor) : nullptr;
  if (StagingBuffer* staging = storage ? storage->staging() : nullptr) program_.staging_buffers.insert(staging);

  Shards shards(setup_.devices());
  if (std::vector<ggml_tensor>* lasting = storage ? storage->lasting_shards(node.tensor) : nullptr) {
    for (int device = 0; device < setup_.devices(); ++device) shards[device] = &(*lasting)[device];
    return shards;
  }
  for (int device = 0; device < setup_.devices(); ++device) {
    const ShardLayout layout = layout_of(index, device);
    shards[device] = storage ? add(storage->shard_of(node.tensor, layout, device))
                             : window(*program_.shards[node.root][device], layout, node.tensor);
  }
  return shards;
}

Shards ShardMaker::view_of_whole(const Shards& roots, const ggml_tensor& view) {
  Shards shards(setup_.devices());
  for (int device = 0; device < setup_.devices(); ++device)
    shards[device] = window(*roots[device], view_layout(view, Pattern(), device), view);
  return shards;
}

Shards ShardMaker::in_scratch(int index, const Pattern& pattern, size_t slot) {
  ggml_tensor copy = program_.graph[index].tensor;
  copy.op = GGML_OP_NONE;
  copy.view_src = nullptr;
  copy.view_offs = 0;
  copy.extra = nullptr;
  dense_layout(copy, Pattern(), 0).apply_to(copy);
  program_.scratch.insert(scratch_.slot_for(slot, copy));

  Shards shards(setup_.devices());
  for (int device = 0; device < setup_.devices(); ++device)
    shards[device] = add(Storage::of(copy).shard_of(copy, pattern, device));
  return shards;
}

std::optional<std::vector<Shards>> ShardMaker::slice(const Shards& from, const Shards& to, const Pattern& need) {
  if (ggml_blck_size(from[0]->type) > 1 || !ggml_is_contiguous(from[0])) return std::nullopt;
  std::vector<Shards> nodes(setup_.devices());
  for (int device = 0; device < setup_.devices(); ++device) {
    const auto copies = slice_copies(*from[device], need, device);
    if (copies.size() > kMostCopiesPerSlice) return std::nullopt;
    for (const auto& [source, target] : copies) {
      ggml_tensor* node = nodes[device].emplace_back(window(*to[device], target, *to[device]));
      node->op = GGML_OP_CPY;
      node->flags = GGML_TENSOR_FLAG_COMPUTE;
      node->src[0] = window(*from[device], source, *from[device]);
      node->src[1] = window(*to[device], target, *to[device]);
      if (!ggml_backend_dev_supports_op(setup_.members[device].device, node)) return std::nullopt;
    }
  }
  return nodes;
}

ShardLayout ShardMaker::layout_of(int index, int device) const {
  const Node& node = program_.graph[index];
  const int representative = program_.decisions[index].representative;
  if (representative != index) return ShardLayout::of(*program_.shards[representative][device]);
  const Pattern& root_pattern = program_.decisions[node.root].state.pattern;
  return (node.root == index ? root_layout : view_layout)(node.tensor, root_pattern, device);
}

ggml_tensor* ShardMaker::add(ggml_tensor shard) {
  shard.op = kComputedElsewhere;
  return &program_.tensors.add(shard);
}

ggml_tensor* ShardMaker::window(ggml_tensor& shard, const ShardLayout& layout, const ggml_tensor& like) {
  ggml_tensor& view = *add({});
  view.type = like.type;
  view.view_src = root_of(&shard);
  view.view_offs = shard.view_offs + layout.offset;
  layout.apply_to(view);
  std::memcpy(view.name, like.name, sizeof view.name);
  if (shard.buffer && ggml_backend_view_init(&view) != GGML_STATUS_SUCCESS)
    throw Error(std::string(ggml_backend_buffer_name(shard.buffer)) + " could not initialise " + like.name);
  return &view;
}

}  // namespace shardscope::shard
