#include "shard/memory/planned_storage.h"

#include <algorithm>
#include <map>
#include <utility>

#include "shard/memory/repacking.h"

namespace shardscope::shard {

PlannedStorage::PlannedStorage(const Setup& setup, const std::vector<ggml_tensor*>& roots,
                               const std::vector<size_t>& offsets, size_t size)
    : Storage(setup) {
  reserve_addresses(size);
  struct ShardGroup {
    ggml_backend_buffer_type_t type;
    std::vector<ggml_tensor*> shards;
  };
  // The key has the type's name, not its address, so that buffers come in the same order on every run.
  std::map<std::pair<int, std::string>, ShardGroup> groups;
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
      groups.try_emplace({device, ggml_backend_buft_name(type)}, ShardGroup{type})
          .first->second.shards.push_back(&shard);
    }
  }
  for (const auto& [key, group] : groups) pack(key.first, group.type, group.shards);
}

Location PlannedStorage::predict_location(const Setup& setup, const ggml_tensor& root) {
  Location location{MemoryKind::planned, planned_pattern(setup, root)};
  const bool has_cpu = std::any_of(setup.members.begin(), setup.members.end(), std::mem_fn(&Member::is_cpu));
  if (!has_cpu || !setup.is_matrix(root)) return location;
  for (int device = 0; device < setup.devices() && !location.is_repacked; ++device) {
    ggml_backend_dev_t handle = setup.members[device].device;
    const ggml_tensor shard = unplaced_shard(root, root_layout(root, location.pattern, device));
    location.is_repacked =
        !ggml_is_empty(&shard) && buffer_type_for_matrix(handle, shard) != ggml_backend_dev_buffer_type(handle);
  }
  return location;
}

Pattern PlannedStorage::planned_pattern(const Setup& setup, const ggml_tensor& root) {
  return ggml_is_contiguous(&root) && !ggml_is_empty(&root) ? setup.pattern_of(root) : Pattern();
}

void PlannedStorage::pack(int device, ggml_backend_buffer_type_t type, const std::vector<ggml_tensor*>& shards) {
  const Member& member = setup_.members[device];
  const size_t alignment = ggml_backend_buft_get_alignment(type);
  // A single large tensor may exceed the device's own limit, which is a preference. It may not exceed the user's.
  const size_t limit = std::min(setup_.max_buffer, ggml_backend_buft_get_max_size(type));

  const auto size_of = [&](const ggml_tensor* shard) {
    return GGML_PAD(std::max<size_t>(1, ggml_backend_buft_get_alloc_size(type, shard)), alignment);
  };
  // Report the largest shard, so that the user has to raise the limit only once.
  const auto largest = std::max_element(shards.begin(), shards.end(),
                                        [&](auto* one, auto* other) { return size_of(one) < size_of(other); });
  if (largest != shards.end() && size_of(*largest) > setup_.max_buffer)
    refuse_size(size_of(*largest), member.name, (*largest)->name);

  std::vector<std::pair<ggml_tensor*, size_t>> pending;
  size_t used = 0;
  const auto flush = [&] {
    ggml_backend_buffer_t buffer = allocate(device, type, std::exchange(used, 0));
    for (const auto& [shard, offset] : std::exchange(pending, {})) place(*shard, buffer, offset);
  };
  for (ggml_tensor* shard : shards) {
    const size_t size = size_of(shard);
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

}  // namespace shardscope::shard
