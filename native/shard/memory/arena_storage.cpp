#include "shard/memory/arena_storage.h"

#include "shard/memory/result_sizes.h"

namespace shardscope::shard {

ArenaStorage::ArenaStorage(const Setup& setup, size_t size) : Storage(setup), staging_(setup.staging_memory()) {
  if (size > setup.max_buffer) refuse_size(size);
  reserve_addresses(size);
  for (int device = 0; device < setup.devices(); ++device) {
    allocate(device, ggml_backend_dev_buffer_type(member(device).device), size);
  }
}

State ArenaStorage::state_of(const ggml_tensor& root) const {
  if (const ResultSize* sized = ResultSize::of(root)) return State::of(sized->pattern);
  const auto value = values_.find(offset_of(root));
  const bool is_this_tensor = value != values_.end() && value->second.type == root.type &&
                              value->second.elements == ggml_nelements(&root) && ggml_is_contiguous(&root);
  return is_this_tensor ? value->second.state : State{};
}

void ArenaStorage::set_state(const ggml_tensor& root, const State& state) {
  if (state.kind == State::Kind::mirrored) {
    values_.erase(offset_of(root));
  } else {
    values_[offset_of(root)] = {state, root.type, ggml_nelements(&root)};
  }
}

void ArenaStorage::forget_states() {
  values_.clear();
  staging_.take();
}

ggml_tensor ArenaStorage::shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const {
  ggml_tensor shard = unplaced_shard(root, layout);
  place(shard, buffers()[device].concrete.get(), offset_of(root));
  return shard;
}

}  // namespace shardscope::shard
