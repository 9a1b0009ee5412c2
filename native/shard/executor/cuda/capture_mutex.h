#pragma once

#include <mutex>

namespace shardscope::shard::cuda {

/// Destroying a cuBLAS handle during any capture is an error, on which ggml aborts, and ggml knows only of its own
/// captures. So ours hold this, and so does whatever frees a backend that has computed.
inline std::recursive_mutex capture_mutex;

}  // namespace shardscope::shard::cuda
