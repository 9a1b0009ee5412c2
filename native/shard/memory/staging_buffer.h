#pragma once

#include <memory>
#include <vector>

#include "ggml-backend.h"

namespace shardscope::shard {

/// An input that waits in host memory, and where each device wants it.
struct Upload {
  std::shared_ptr<ggml_backend_buffer> staged;
  size_t size;
  std::vector<ggml_tensor> shards;

  void* data() const { return ggml_backend_buffer_get_base(staged.get()); }

  /// Writes it to each device, and waits.
  void deliver() const {
    for (ggml_tensor shard : shards) ggml_backend_tensor_set(&shard, data(), 0, size);
  }
};

/// Holds a step's inputs in host memory. ggml writes inputs one by one, and each write to a GPU blocks. So each input
/// is copied here once, and all devices fetch them in parallel when the step starts.
class StagingBuffer {
 public:
  explicit StagingBuffer(ggml_backend_buffer_type_t host_memory) : host_memory_(host_memory) {}

  void put(std::vector<ggml_tensor> shards, const void* data, size_t size);

  /// Takes the waiting uploads. Deliver them before the next `put`, which reuses their memory.
  std::vector<Upload> take();

  /// Writes what is waiting to the devices now.
  void deliver();

 private:
  ggml_backend_buffer_type_t host_memory_;
  std::vector<std::shared_ptr<ggml_backend_buffer>> slots_;
  std::vector<Upload> waiting_;
};

}  // namespace shardscope::shard
