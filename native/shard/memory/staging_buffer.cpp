#include "shard/memory/staging_buffer.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shardscope::shard {
namespace {

/// More than any model has inputs.
constexpr size_t kMostWaiting = 64;

}  // namespace

void StagingBuffer::put(std::vector<ggml_tensor> shards, const void* data, size_t size) {
  // Uploads may land in any order, so two must never be for the same memory.
  const auto overlaps = [&](const Upload& earlier) {
    const auto old_begin = reinterpret_cast<uintptr_t>(earlier.shards[0].data);
    const auto new_begin = reinterpret_cast<uintptr_t>(shards[0].data);
    return old_begin < new_begin + size && new_begin < old_begin + earlier.size;
  };
  if (waiting_.size() == kMostWaiting || std::any_of(waiting_.begin(), waiting_.end(), overlaps)) deliver();

  slots_.resize(std::max(slots_.size(), waiting_.size() + 1));
  auto& slot = slots_[waiting_.size()];
  // Allocate with headroom, since a mask grows with the context and pinning memory is slow.
  if (!slot || ggml_backend_buffer_get_size(slot.get()) < size)
    slot.reset(ggml_backend_buft_alloc_buffer(host_memory_, size + size / 2), ggml_backend_buffer_free);
  if (!slot) {
    for (ggml_tensor& shard : shards) ggml_backend_tensor_set(&shard, data, 0, size);
    return;
  }
  std::memcpy(ggml_backend_buffer_get_base(slot.get()), data, size);
  waiting_.push_back({slot, size, std::move(shards)});
}

std::vector<Upload> StagingBuffer::take() {
  return std::exchange(waiting_, {});
}

void StagingBuffer::deliver() {
  for (const Upload& upload : take()) upload.deliver();
}

}  // namespace shardscope::shard
