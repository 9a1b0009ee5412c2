#pragma once

#include <array>

#include "shard/split/decide.h"

namespace shardscope::shard {

/// An operation as one device would get it: its shapes and strides, but no memory.
class Part {
 public:
  Part(const Graph& graph, int index, const Decision& decision, const DecisionOf& decision_of, int device);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  const ggml_tensor& operation() const { return result_; }
  bool is_idle() const { return ggml_is_empty(&result_) || ggml_is_empty(result_.src[0]); }

 private:
  ggml_tensor result_;
  std::array<ggml_tensor, GGML_MAX_SRC> sources_;
};

}  // namespace shardscope::shard
