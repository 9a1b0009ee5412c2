#include "shard/memory/storage.h"

#include <atomic>
#include <cstring>

#include "shard/error.h"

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
  // No process can map these addresses, so a stray access faults at once.
  static std::atomic<uintptr_t> next{uintptr_t{1} << 60};
  base_ = reinterpret_cast<char*>(next.fetch_add(GGML_PAD(size + 1, kAddressAlignment)));
}

ggml_backend_buffer_t Storage::allocate(int device, ggml_backend_buffer_type_t type, size_t size) {
  const Member& member = setup_.members[device];
  ggml_backend_buffer_t buffer = setup_.is_dry ? dry_buffer(type, size) : ggml_backend_buft_alloc_buffer(type, size);
  if (!buffer)
    throw out_of_memory(member.name + " has no room for " + std::to_string((size >> 20) + 1) + " MiB more",
                        member.name);
  if (member.numa_node && !setup_.is_dry)
    prefer_numa_node(ggml_backend_buffer_get_base(buffer), size, member.numa_node->id);
  buffers_.push_back({device, ggml_backend_buffer_ptr(buffer)});
  return buffer;
}

void Storage::refuse_size(size_t size, const std::string& device, const std::string& tensor) const {
  const std::string what = tensor.empty() ? "compute memory" : tensor + " on " + device;
  throw Error(what + " needs " + std::to_string(size) + " bytes in one buffer, above the max buffer size of " +
                  std::to_string(setup_.max_buffer),
              {ErrorFacts::Limit::max_buffer, device, tensor});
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
    throw Error(std::string(ggml_backend_buffer_name(buffer)) + " could not initialise " + shard.name,
                {{}, "", shard.name});
  }
}

}  // namespace shardscope::shard
