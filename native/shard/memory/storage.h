#pragma once

#include <unordered_map>
#include <vector>

#include "ggml-backend-impl.h"
#include "ggml-cpp.h"
#include "shard/graph.h"
#include "shard/layout.h"
#include "shard/memory/inbox.h"
#include "shard/setup.h"
#include "shard/state.h"

namespace shardscope::shard {

/// The concrete buffers behind one of our ggml buffers, whose own addresses are only names.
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

  virtual Home home() const = 0;
  virtual State state_of(const ggml_tensor& root) const = 0;

  virtual bool is_repacked(const ggml_tensor& /*root*/) const { return false; }

  /// The shards of a root, if they last as long as the storage and need not be made for each program.
  virtual std::vector<ggml_tensor>* lasting_shards(const ggml_tensor& /*root*/) { return nullptr; }

  /// Where inputs wait for the next step. Only compute memory has one.
  virtual Inbox* inbox() { return nullptr; }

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

  /// llama.cpp tells weights by their usage, but not adapters. Only caches are ever cleared.
  bool was_cleared() const { return was_cleared_; }

  /// ggml sets the usage of our buffer without telling us, and CUDA and RPC depend on that of theirs.
  void pass_on_usage(ggml_backend_buffer_usage usage) const;

 protected:
  /// Claims `size` addresses that nothing else has had or will have, so that a stale one never matches.
  void reserve_addresses(size_t size);

  ggml_backend_buffer_t allocate(int device, ggml_backend_buffer_type_t type, size_t size);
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

/// Weights and caches. Each device packs just its own shards, in as many buffers as its allocation limit takes.
class PlannedStorage : public Storage {
 public:
  /// `offsets` are the roots' places among our addresses, of which there are `size`.
  PlannedStorage(const Setup& setup, const std::vector<ggml_tensor*>& roots, const std::vector<size_t>& offsets,
                 size_t size);

  /// How a root would be stored.
  static Residence foresee(const Setup& setup, const ggml_tensor& root);

  Home home() const override { return Home::planned; }
  State state_of(const ggml_tensor& root) const override;
  bool is_repacked(const ggml_tensor& root) const override { return residents_.at(offset_of(root)).is_repacked; }
  void set_state(const ggml_tensor& /*root*/, const State& /*state*/) override {}
  void forget_states() override {}
  std::vector<ggml_tensor>* lasting_shards(const ggml_tensor& root) override {
    return &residents_.at(offset_of(root)).shards;
  }
  ggml_tensor shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const override;

 private:
  struct Resident {
    Pattern pattern;
    std::vector<ggml_tensor> shards;
    bool is_repacked = false;
  };

  static Pattern planned_pattern(const Setup& setup, const ggml_tensor& root);

  void pack(int device, ggml_backend_buffer_type_t type, const std::vector<ggml_tensor*>& shards);

  std::unordered_map<size_t, Resident> residents_;
};

/// Compute memory. Every device has a buffer of this size, and keeps each shard at its tensor's offset.
class ArenaStorage : public Storage {
 public:
  ArenaStorage(const Setup& setup, size_t size);

  Home home() const override { return Home::compute; }
  State state_of(const ggml_tensor& root) const override;
  void set_state(const ggml_tensor& root, const State& state) override;
  void forget_states() override;
  Inbox* inbox() override { return setup_.is_dry ? nullptr : &inbox_; }
  ggml_tensor shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const override;

 private:
  struct Value {
    State state;
    ggml_type type;
    int64_t elements;
  };

  /// For tensors without a room: what was last written at each offset, unless it was mirrored. A tensor that is still
  /// alive was the last.
  std::unordered_map<size_t, Value> values_;
  Inbox inbox_;
};

}  // namespace shardscope::shard
