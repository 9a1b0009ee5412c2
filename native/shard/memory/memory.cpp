#include "shard/memory/memory.h"

#include <algorithm>
#include <cstring>

#include "shard/error.h"
#include "shard/memory/arena_storage.h"
#include "shard/memory/planned_storage.h"
#include "shard/memory/result_sizes.h"
#include "shard/memory/transfer.h"

namespace shardscope::shard {
namespace {

Storage& storage_of(ggml_backend_buffer_t buffer) {
  return *static_cast<Storage*>(buffer->context);
}

ggml_backend_buffer_type_t type_of(const Member& member) {
  return ggml_backend_dev_buffer_type(member.device);
}

}  // namespace

Memory::Memory(const Setup& setup, ggml_backend_dev_t device)
    : setup_(setup), type_{{}, device, this}, max_size_(setup.max_buffer) {
  for (const Member& member : setup.members) {
    alignment_ = std::max(alignment_, ggml_backend_buft_get_alignment(type_of(member)));
    max_size_ = std::min(max_size_, ggml_backend_buft_get_max_size(type_of(member)));
  }
  using Type = ggml_backend_buffer_type_t;
  type_.iface.get_name = [](Type type) { return of(type).setup_.name.c_str(); };
  type_.iface.get_alignment = [](Type type) { return of(type).alignment_; };
  type_.iface.get_max_size = [](Type type) { return of(type).max_size_; };
  type_.iface.get_alloc_size = [](Type type, const ggml_tensor* tensor) {
    return bytes_per_device(of(type).setup_, *tensor);
  };
  type_.iface.alloc_buffer = [](Type type, size_t size) {
    return or_logged<ggml_backend_buffer_t>(nullptr, [&] { return of(type).allocate_arena(size); });
  };
  type_.iface.alloc_buffer_n = [](Type type, ggml_tensor** tensors, int count) {
    return or_logged<ggml_backend_buffer_t>(nullptr, [&] {
      return of(type).allocate_tensors({tensors, tensors + count});
    });
  };
}

Location Memory::locate(const ggml_tensor& root) const {
  if (!root.buffer || root.buffer->buft != &type_ || !made(*root.buffer)) return {MemoryKind::host, {}};
  const Storage& storage = Storage::of(root);
  storage.pass_on_usage(root.buffer->usage);
  return {storage.kind(), storage.state_of(root).pattern, storage.is_repacked(root)};
}

ggml_backend_buffer_t Memory::allocate_arena(size_t size) {
  return wrap(std::make_unique<ArenaStorage>(setup_, size), size);
}

void Memory::for_each_buffer(const std::function<void(const Storage&, ggml_backend_buffer_usage)>& visit) const {
  const std::lock_guard lock(mutex_);
  for (ggml_backend_buffer_t buffer : buffers_) visit(storage_of(buffer), buffer->usage);
}

ggml_backend_buffer_t Memory::allocate_tensors(const std::vector<ggml_tensor*>& tensors) {
  std::vector<ggml_tensor*> leaves;
  std::vector<ggml_tensor*> results;
  for (ggml_tensor* tensor : tensors) {
    if (!tensor->data && !tensor->view_src) (tensor->op == GGML_OP_NONE ? leaves : results).push_back(tensor);
  }
  // A caller that allocates a whole graph at once, as ggml's tests do, also passes results. The plan does not cover
  // those.
  ggml_backend_buffer_ptr planned(allocate_roots(leaves, MemoryKind::planned));
  ggml_backend_buffer_ptr computed(allocate_roots(results, MemoryKind::compute));
  for (ggml_tensor* tensor : tensors) {
    if (tensor->view_src && !tensor->buffer) ggml_backend_view_init(tensor);
  }
  if (!planned || !computed) return planned ? planned.release() : computed.release();
  ggml_backend_buffer_t both[] = {planned.release(), computed.release()};
  return ggml_backend_multi_buffer_alloc_buffer(both, std::size(both));
}

ggml_backend_buffer_t Memory::allocate_roots(std::vector<ggml_tensor*> roots, MemoryKind kind) {
  if (roots.empty()) return nullptr;
  // Sort by name, so that a dry run gets the same offsets although it meets the roots in another order.
  std::stable_sort(roots.begin(), roots.end(),
                   [](const ggml_tensor* a, const ggml_tensor* b) { return std::strcmp(a->name, b->name) < 0; });
  std::vector<size_t> offsets;
  size_t size = 0;
  for (const ggml_tensor* root : roots) {
    offsets.push_back(size);
    size += GGML_PAD(std::max<size_t>(1, bytes_per_device(setup_, *root)), alignment_);
  }
  ggml_backend_buffer_t buffer = kind == MemoryKind::compute
                                     ? allocate_arena(size)
                                     : wrap(std::make_unique<PlannedStorage>(setup_, roots, offsets, size), size);
  for (size_t index = 0; index < roots.size(); ++index) {
    ggml_backend_tensor_alloc(buffer, roots[index], storage_of(buffer).base() + offsets[index]);
  }
  return buffer;
}

ggml_backend_buffer_t Memory::wrap(std::unique_ptr<Storage> storage, size_t size) {
  using Buffer = ggml_backend_buffer_t;
  ggml_backend_buffer_i interface {};
  interface.free_buffer = free;
  interface.get_base = [](Buffer buffer) -> void* { return storage_of(buffer).base(); };
  interface.clear = [](Buffer buffer, uint8_t value) { storage_of(buffer).clear(value); };
  interface.reset = [](Buffer buffer) { storage_of(buffer).forget_states(); };
  interface.set_tensor = [](Buffer, ggml_tensor* tensor, const void* data, size_t offset, size_t bytes) {
    write_tensor(*tensor, data, offset, bytes);
  };
  interface.get_tensor = [](Buffer, const ggml_tensor* tensor, void* data, size_t offset, size_t bytes) {
    read_tensor(*tensor, data, offset, bytes);
  };
  interface.memset_tensor = [](Buffer, ggml_tensor* tensor, uint8_t value, size_t offset, size_t bytes) {
    fill_tensor(*tensor, value, offset, bytes);
  };
  const std::lock_guard lock(mutex_);
  return buffers_.emplace_back(ggml_backend_buffer_init(&type_, interface, storage.release(), size));
}

void Memory::free(ggml_backend_buffer_t buffer) {
  Memory& memory = of(buffer->buft);
  const std::lock_guard lock(memory.mutex_);
  memory.buffers_.remove(buffer);
  delete &storage_of(buffer);
}

}  // namespace shardscope::shard
