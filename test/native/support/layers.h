#pragma once

#include "support/sketch.h"
#include "support/test_device.h"

// Pieces of a transformer, shaped as llama.cpp builds them.

namespace shardscope::test {

constexpr int64_t kWidth = 256;
constexpr int64_t kTokens = 3;
constexpr int64_t kHeadSize = 32;

struct Attention {
  int64_t heads = 8;
  int64_t kv_heads = 2;
  bool is_fused = false;
  std::string prefix;
  int64_t head_size = kHeadSize;
  ggml_type out_type = GGML_TYPE_F32;
};

ggml_tensor* input(Sketch& s);
ggml_tensor* attention(Sketch& s, ggml_tensor* x, const Attention& options);
ggml_tensor* feed_forward(Sketch& s, ggml_tensor* x, int64_t width, ggml_type up_type, ggml_type down_type);
ggml_tensor* experts(Sketch& s, ggml_tensor* x, int64_t width, ggml_type type, bool have_biases = false);

/// The norm that follows a block, and needs its result whole.
ggml_tensor* residual(Sketch& s, ggml_tensor* block, ggml_tensor* x);

/// Narrow blocks, one after another, each of which ends in a sum of `tokens` rows.
Sketch::Build blocks(int count, int64_t tokens, int64_t width = kWidth);

/// Splits each of those blocks evenly.
shard::Setup in_blocks(TestDevices& devices);

}  // namespace shardscope::test
