#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "shard/memory/memory.h"

namespace shardscope::shard {

/// Holds the converted copies of one operation's sources. Each copy has a slot, which the next operation reuses.
class Scratch {
 public:
  using Slot = std::shared_ptr<ggml_backend_buffer>;

  explicit Scratch(Memory& memory) : memory_(memory) {}

  const Memory& memory() const { return memory_; }

  /// Puts the tensor in a slot. A slot that is too small is replaced, and lives on for the programs that hold it.
  Slot slot_for(size_t index, ggml_tensor& tensor) {
    if (slots_.size() <= index) slots_.resize(index + 1);
    Slot& slot = slots_[index];
    const size_t size = ggml_backend_buft_get_alloc_size(memory_.type(), &tensor);
    if (!slot || slot->size < size) {
      const size_t doubled = std::min(slot ? 2 * slot->size : 0, ggml_backend_buft_get_max_size(memory_.type()));
      slot = Slot(memory_.allocate_arena(std::max(size, doubled)), ggml_backend_buffer_free);
      slot->usage = GGML_BACKEND_BUFFER_USAGE_COMPUTE;
    }
    tensor.buffer = slot.get();
    tensor.data = ggml_backend_buffer_get_base(slot.get());
    Storage::of(tensor).pass_on_usage(slot->usage);
    return slot;
  }

 private:
  Memory& memory_;
  std::vector<Slot> slots_;
};

}  // namespace shardscope::shard
