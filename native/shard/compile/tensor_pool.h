#pragma once

#include <vector>

#include "ggml.h"

namespace shardscope::shard {

/// Tensors that never move. A deque would allocate each one apart.
class TensorPool {
 public:
  ggml_tensor& add(const ggml_tensor& tensor = {}) {
    if (size_++ % kBlock == 0) blocks_.emplace_back().reserve(kBlock);
    return blocks_.back().emplace_back(tensor);
  }

  size_t size() const { return size_; }

 private:
  static constexpr size_t kBlock = 64;

  std::vector<std::vector<ggml_tensor>> blocks_;
  size_t size_ = 0;
};

}  // namespace shardscope::shard
