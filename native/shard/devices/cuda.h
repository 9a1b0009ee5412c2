#pragma once

#include <cstdlib>

#include "shard/devices/member.h"
#include "shard/split/capabilities.h"

// The facts about ggml's CUDA backend that general code needs. Our own CUDA kernels are in executor/cuda/.

namespace shardscope::shard::cuda {

constexpr size_t kBufferAlignment = 128;

/// The backend's all-reduce aborts unless the size in bytes is a multiple of this.
constexpr size_t kAllReduceAlignment = 16;

inline bool is_cuda(const Member& member) {
  return belongs_to(member.device, "CUDA");
}

inline Alignments alignments() {
  Alignments alignments;
  // The fastest products and the fused gate work on whole tiles of rows.
  alignments.matrix_rows = 128;
  alignments.convolution_channels = 128;
  // Heads of 192, of 320, and of 512 or more need these multiples. Otherwise the kernels decline, or older cards abort.
  alignments.query_heads = {{192, 8}, {193, 1}, {320, 32}, {321, 1}, {512, 4}};
  return alignments;
}

/// Stops the backend's all-reduce from rounding to BF16. Call it before other threads read the environment.
inline void make_all_reduce_exact() {
#ifdef _WIN32
  _putenv_s("GGML_CUDA_AR_BF16_THRESHOLD", "0");
#else
  setenv("GGML_CUDA_AR_BF16_THRESHOLD", "0", 1);
#endif
}

}  // namespace shardscope::shard::cuda
