#pragma once

#include <unordered_map>

#include "shard/memory/storage.h"

namespace shardscope::shard {

/// Compute memory. Every device has a buffer of this size, and keeps each shard at its tensor's offset.
class ArenaStorage : public Storage {
 public:
  ArenaStorage(const Setup& setup, size_t size);

  MemoryKind kind() const override { return MemoryKind::compute; }
  State state_of(const ggml_tensor& root) const override;
  void set_state(const ggml_tensor& root, const State& state) override;
  void forget_states() override;
  StagingBuffer* staging() override { return setup_.is_dry ? nullptr : &staging_; }
  ggml_tensor shard_of(const ggml_tensor& root, const ShardLayout& layout, int device) const override;

 private:
  struct Value {
    State state;
    ggml_type type;
    int64_t elements;
  };

  /// For tensors without a `ResultSize`: the last value written at each offset, unless it was mirrored. A live tensor
  /// is always the last one written at its offset.
  std::unordered_map<size_t, Value> values_;
  StagingBuffer staging_;
};

}  // namespace shardscope::shard
