#pragma once

#include <unordered_map>
#include <vector>

#include "shard/memory/storage.h"

namespace shardscope::shard {

/// Stores weights and caches. Each device packs only its own shards, in as many buffers as its allocation limit
/// requires.
class PlannedStorage : public Storage {
 public:
  /// `offsets` are the roots' places in our buffer, which has `size` addresses.
  PlannedStorage(const Setup& setup, const std::vector<ggml_tensor*>& roots, const std::vector<size_t>& offsets,
                 size_t size);

  /// Returns how a root would be stored, without storing it.
  static Location predict_location(const Setup& setup, const ggml_tensor& root);

  MemoryKind kind() const override { return MemoryKind::planned; }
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

}  // namespace shardscope::shard
