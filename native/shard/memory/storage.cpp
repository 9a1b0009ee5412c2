#include "shard/memory/storage.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <utility>

#include "shard/error.h"
#include "shard/layout.h"
#include "shard/memory/repacking.h"
#include "shard/memory/room.h"

namespace shardscope::shard {
namespace {

constexpr size_t kAddressAlignment = 1 << 16;

ggml_backend_buffer_t dry_buffer(ggml_backend_buffer_type_t type, size_t size) {
  ggml_backend_buffer_i interface {};
  interface.get_base = [](ggml_backend_buffer_t) { return reinterpret_cast<void*>(kAddressAlignment); };
  interface.set_tensor = [](ggml_backend_buffer_t, ggml_tensor*, const void*, size_t, size_t) {};
  interface.clear = [](ggml_backend_buffer_t, uint8_t) {};
  return ggml_backend_buffer_init(type, interface, nullptr, size);
}

std::string over_limit(const std::string& what, size_t size, const Setup& setup) {
  return what + " needs " + std::to_string(size) + " bytes in one buffer, above the max buffer size of " +
         std::to_string(setup.max_buffer);
}

}  // namespace

void Storage::clear(uint8_t value) {
  for (const Buffer& buffer : buffers_) ggml_backend_buffer_clear(buffer.concrete.get(), value);
  forget_states();
  was_cleared_ = true;
}

void Storage::pass_on_usage(ggml_backend_buffer_usage usage) const {
  if (buffers_.empty() || buffers_.front().concrete->usage == usage) return;
  for (const Buffer& buffer : buffers_) ggml_backend_buffer_set_usage(buffer.concrete.get(), usage);
}

void Storage::reserve_addresses(size_t size) {
  // No process can map these, so a stray access faults at once.
  static std::atomic<uintptr_t> next{uintptr_t{1} << 60};
  base_ = reinterpret_cast<char*>(next.fetch_add(GGML_PAD(size + 1, kAddressAlignment)));
}

ggml_backend_buffer_t Storage::allocate(int device, ggml_backend_buffer_type_t type, size_t size) {
  const Member& member = setup_.members[device];
  ggml_backend_buffer_t buffer = setup_.is_dry ? dry_buffer(type, size) : ggml_backend_buft_alloc_buffer(type, size);
  if (!buffer) throw Error(member.name + " has no room for " + std::to_string((size >> 20) + 1) + " MiB more");
  if (member.numa_node && !setup_.is_dry)
    prefer_numa_node(ggml_backend_buffer_get_base(buffer), size, member.numa_node->id);
  buffers_.push_back({device, ggml_backend_buffer_ptr(buffer)});
  return buffer;
}

ggml_tensor Storage::unplaced_shard(const ggml_tensor& root, const ShardLayout& layout) {
  ggml_tensor shard{};
  shard.type = root.type;
  std::memcpy(shard.name, root.name, sizeof shard.name);
  layout.apply_to(shard);
  return shard;
}

void Storage::place(ggml_tensor& shard, ggml_backend_buffer_t buffer, size_t offset) {
  void* address = static_cast<char*>(ggml_backend_buffer_get_base(buffer)) + offset;
  if (ggml_backend_tensor_alloc(buffer, &shard, address) != GGML_STATUS_SUCCESS) {
    throw Error(std::string(ggml_backend_buffer_name(buffer)) + " could not initialise " + shard.name);
  }
}

PlannedStorage::PlannedStorage(const Setup& setup, const std::vector<ggml_tensor*>& roots,
                               const std::vector<size_t>& offsets, size_t size)
    : Storage(setup) {
  reserve_addresses(size);
  struct Batch {
    ggml_backend_buffer_type_t type;
    std::vector<ggml_tensor*> shards;
  };
  // By the type's name, so that buffers come in the same order on every run.
  std::map<std::pair<int, std::string>, Batch> batches;
  for (size_t index = 0; index < roots.size(); ++index) {
    const ggml_tensor& root = *roots[index];
    Resident& resident = residents_[offsets[index]];
    resident.pattern = planned_pattern(setup, root);
    const bool is_matrix = setup.is_matrix(root);
    resident.shards.resize(setup.devices());
    for (int device = 0; device < setup.devices(); ++device) {
      ggml_tensor& shard = resident.shards[device] = unplaced_shard(root, root_layout(root, resident.pattern, device));
      if (ggml_is_empty(&shard) && !resident.pattern.is_whole()) continue;
      ggml_backend_buffer_type_t plain = ggml_backend_dev_buffer_type(member(device).device);
      ggml_backend_buffer_type_t type = is_matrix ? buffer_type_for_matrix(member(device).device, shard) : plain;
      resident.is_repacked |= type != plain;
      batches.try_emplace({device, ggml_backend_buft_name(type)}, Batch{type}).first->second.shards.push_back(&shard);
    }
  }
  for (const auto& [key, batch] : batches) pack(key.first, batch.type, batch.shards);
}

Residence PlannedStorage::foresee(const Setup& setup, const ggml_tensor& root) {
  Residence residence{Home::planned, planned_pattern(setup, root)};
  const bool has_cpu = std::any_of(setup.members.begin(), setup.members.end(), std::mem_fn(&Member::is_cpu));
  if (!has_cpu || !setup.is_matrix(root)) return residence;
  for (int device = 0; device < setup.devices() && !residence.is_repacked; ++device) {
    ggml_backend_dev_t handle = setup.members[device].device;
    const ggml_tensor shard = unplaced_shard(root, root_layout(root, residence.pattern, device));
    residence.is_repacked =
        !ggml_is_empty(&shard) && buffer_type_for_matrix(handle, shard) != ggml_backend_dev_buffer_type(handle);
  }
  return residence;
}

Pattern PlannedStorage::planned_pattern(const Setup& setup, const ggml_tensor& root) {
  return ggml_is_contiguous(&root) && !ggml_is_empty(&root) ? setup.pattern_of(root) : Pattern();
}

void PlannedStorage::pack(int device, ggml_backend_buffer_type_t type, const std::vector<ggml_tensor*>& shards) {
  const Member& member = setup_.members[device];
  const size_t alignment = ggml_backend_buft_get_alignment(type);
  // A device's own limit is a preference, which a single large tensor may pass. The user's is not.
  const size_t limit = std::min(setup_.max_buffer, ggml_backend_buft_get_max_size(type));

  std::vector<std::pair<ggml_tensor*, size_t>> pending;
  size_t used = 0;
  const auto flush = [&] {
    ggml_backend_buffer_t buffer = allocate(device, type, std::exchange(used, 0));
    for (const auto& [shard, offset] : std::exchange(pending, {})) place(*shard, buffer, offset);
  };
  for (ggml_tensor* shard : shards) {
    const size_t size = GGML_PAD(std::max<size_t>(1, ggml_backend_buft_get_alloc_size(type, shard)), alignment);
    if (size > setup_.max_buffer) throw Error(over_limit(shard->name + (" on " + member.name), size, setup_));
    if (used > 0 && used + size > limit) flush();
    pending.emplace_back(shard, std::exchange(used, used + size));
  }
  if (used > 0) flush();
}

State PlannedStorage::state_of(const ggml_tensor& root) const {
  return State::of(residents_.at(offset_of(root)).pattern);
}

ggml_tensor PlannedStorage::shard_of(const ggml_tensor& root, const ShardLayout& /*layout*/, int device) const {
  return residents_.at(offset_of(root)).shards[device];
}

ArenaStorage::ArenaStorage(const Setup& setup, size_t size) : Storage(setup), inbox_(setup.staging_memory()) {
  if (size > setup.max_buffer) throw Error(over_limit("compute memory", size, setup));
  reserve_addresses(size);
  for (int device = 0; device < setup.devices(); ++device) {
    allocate(device, ggml_backend_dev_buffer_type(member(device).device), size);
  }
}

State ArenaStorage::state_of(const ggml_tensor& root) const {
  if (const Room* room = Room::of(root)) return State::of(room->pattern);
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
  inbox_.take();
}

ggml_tensor ArenaStorage::shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const {
  ggml_tensor shard = unplaced_shard(root, layout);
  place(shard, buffers()[device].concrete.get(), offset_of(root));
  return shard;
}

}  // namespace shardscope::shard
