#include "shard/executor/all_reduce/workspace.h"

#include <algorithm>

#include "shard/error.h"

namespace shardscope::shard {

Slots::Slot Slots::get(int device, int number, size_t bytes) {
  Slot& slot = slots_[{device, number}];
  if (slot && ggml_backend_buffer_get_size(slot.get()) >= bytes) return slot;
  // Prompts come in every length. With doubling, all replaced slots together are smaller than the current one.
  size_t size = 1;
  while (size < bytes) size *= 2;
  size = std::max(bytes, std::min(size, backends_[device].max_buffer()));
  ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(backends_[device].get(), size);
  const std::string& name = backends_[device].member().name;
  if (!buffer) throw out_of_memory(name + " has no room for the other devices' summands", name);
  ggml_backend_buffer_set_usage(buffer, GGML_BACKEND_BUFFER_USAGE_COMPUTE);
  return slot = Slot(buffer, ggml_backend_buffer_free);
}

ggml_tensor* Workspace::in_slot(Slots& slots, int device, int number, ggml_type type, size_t count) {
  ggml_backend_buffer_t buffer = slots_.emplace_back(slots.get(device, number, count * ggml_type_size(type))).get();
  return place(type, count, buffer, ggml_backend_buffer_get_base(buffer));
}

ggml_tensor* Workspace::part_of(const ggml_tensor& whole, Range range) {
  return place(whole.type, range.size(), whole.buffer, static_cast<char*>(whole.data) + range.begin * whole.nb[0]);
}

ggml_tensor* Workspace::place(ggml_type type, size_t count, ggml_backend_buffer_t buffer, void* address) {
  const size_t bytes = count * ggml_type_size(type);
  ggml_tensor& tensor = tensors_.emplace_back(
      ggml_tensor{type, nullptr, {int64_t(count), 1, 1, 1}, {ggml_type_size(type), bytes, bytes, bytes}});
  if (ggml_backend_tensor_alloc(buffer, &tensor, address) != GGML_STATUS_SUCCESS)
    throw Error(std::string(ggml_backend_buffer_name(buffer)) + " could not initialise a summand");
  tensor.op = kComputedElsewhere;
  return ggml_set_name(&tensor, "all-reduce");
}

void HelperGraph::add(const Member& member, ggml_tensor* result, ggml_op op, ggml_tensor* first, ggml_tensor* second) {
  result->op = op;
  result->flags = GGML_TENSOR_FLAG_COMPUTE;
  result->src[0] = first;
  result->src[1] = second;
  if (!ggml_backend_dev_supports_op(member.device, result))
    throw Error(member.name + " has no " + ggml_op_name(op) + " for " + ggml_type_name(result->type));
  nodes_.add(result, kNoNode, 1);
}

ggml_cgraph HelperGraph::graph() const {
  ggml_cgraph graph = nodes_.view(0, nodes_.size());
  graph.uid = uid_;
  return graph;
}

}  // namespace shardscope::shard
