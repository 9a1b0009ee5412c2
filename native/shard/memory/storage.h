#pragma once

#include <string>
#include <vector>

#include "ggml-backend-impl.h"
#include "ggml-cpp.h"
#include "shard/devices/setup.h"
#include "shard/memory/staging_buffer.h"
#include "shard/split/graph.h"
#include "shard/split/layout.h"
#include "shard/split/state.h"

namespace shardscope::shard {

/// The real devices' buffers behind one of our ggml buffers. Our buffer's addresses only identify tensors.
class Storage {
 public:
  struct Buffer {
    int device;
    ggml_backend_buffer_ptr concrete;
  };

  explicit Storage(const Setup& setup) : setup_(setup) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// The storage of a root that is in one of our buffers.
  static Storage& of(const ggml_tensor& root) { return *static_cast<Storage*>(root.buffer->context); }

  virtual MemoryKind kind() const = 0;
  virtual State state_of(const ggml_tensor& root) const = 0;

  virtual bool is_repacked(const ggml_tensor& /*root*/) const { return false; }

  /// Returns a root's shards if the storage keeps them. Otherwise it returns null, and each program makes its own.
  virtual std::vector<ggml_tensor>* lasting_shards(const ggml_tensor& /*root*/) { return nullptr; }

  /// Only compute memory has a staging buffer.
  virtual StagingBuffer* staging() { return nullptr; }

  /// Records the state that a root has been given. A planned root keeps its own.
  virtual void set_state(const ggml_tensor& root, const State& state) = 0;
  virtual void forget_states() = 0;

  /// A device's part of a root, in the concrete buffer that owns it and initialised by that buffer.
  virtual ggml_tensor shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const = 0;
  ggml_tensor shard_of(const ggml_tensor& root, const Pattern& pattern, int device) const {
    return shard_of(root, root_layout(root, pattern, device), device);
  }

  int devices() const { return setup_.devices(); }
  const Member& member(int device) const { return setup_.members[device]; }
  char* base() const { return base_; }
  const std::vector<Buffer>& buffers() const { return buffers_; }

  void clear(uint8_t value);

  /// This tells caches from adapters, which have no usage either. llama.cpp clears only caches.
  bool was_cleared() const { return was_cleared_; }

  /// Copies our buffer's usage to the concrete buffers, since some backends depend on it. ggml sets it without telling
  /// us.
  void pass_on_usage(ggml_backend_buffer_usage usage) const;

 protected:
  /// Claims `size` addresses that are never reused, so that a stale address never matches.
  void reserve_addresses(size_t size);

  ggml_backend_buffer_t allocate(int device, ggml_backend_buffer_type_t type, size_t size);
  /// Without a tensor, it is compute memory that is too large.
  [[noreturn]] void refuse_size(size_t size, const std::string& device = "", const std::string& tensor = "") const;
  size_t offset_of(const ggml_tensor& root) const { return static_cast<char*>(root.data) - base_; }

  /// A tensor with a root's type and name.
  static ggml_tensor unplaced_shard(const ggml_tensor& root, const ShardLayout& layout);
  static void place(ggml_tensor& shard, ggml_backend_buffer_t buffer, size_t offset);

  const Setup& setup_;

 private:
  char* base_ = nullptr;
  std::vector<Buffer> buffers_;
  bool was_cleared_ = false;
};

}  // namespace shardscope::shard
