#pragma once

#include <mutex>

namespace shardscope::shard::cuda {

/// Hold this while capturing, and while freeing a backend that has computed. Destroying a cuBLAS handle during any
/// capture is an error that makes ggml abort, and ggml guards only its own captures.
inline std::recursive_mutex capture_mutex;

}  // namespace shardscope::shard::cuda
