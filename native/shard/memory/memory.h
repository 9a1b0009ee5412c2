#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "ggml-backend-impl.h"
#include "shard/memory/storage.h"

namespace shardscope::shard {

/// Our ggml buffer type, and the buffers that it has handed out.
class Memory {
 public:
  Memory(const Setup& setup, ggml_backend_dev_t device);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  ggml_backend_buffer_type_t type() { return &type_; }
  const ggml_backend_buffer_type* type() const { return &type_; }

  /// Whether a buffer comes from any shard device.
  static bool made(const ggml_backend_buffer& buffer) { return buffer.iface.free_buffer == free; }

  /// Returns where a root is, and how its current value is split.
  Location locate(const ggml_tensor& root) const;

  /// Throws `Error` where the buffer type's own function would return null.
  ggml_backend_buffer_t allocate_arena(size_t size);

  /// Visits the buffers in order of allocation.
  void for_each_buffer(const std::function<void(const Storage&, ggml_backend_buffer_usage)>& visit) const;

 private:
  static Memory& of(ggml_backend_buffer_type_t type) { return *static_cast<Memory*>(type->context); }

  ggml_backend_buffer_t allocate_tensors(const std::vector<ggml_tensor*>& tensors);
  ggml_backend_buffer_t allocate_roots(std::vector<ggml_tensor*> roots, MemoryKind kind);
  ggml_backend_buffer_t wrap(std::unique_ptr<Storage> storage, size_t size);
  static void free(ggml_backend_buffer_t buffer);

  const Setup& setup_;
  ggml_backend_buffer_type type_;
  size_t alignment_ = 1;
  size_t max_size_;

  mutable std::mutex mutex_;
  std::list<ggml_backend_buffer_t> buffers_;
};

/// Whether the tensor is in a buffer of a shard device.
inline bool is_sharded(const ggml_tensor& tensor) {
  return tensor.buffer && Memory::made(*tensor.buffer);
}

}  // namespace shardscope::shard
