#pragma once

#include <cstddef>

namespace shardscope::runtime {

// In desktop VS Code on Linux the engine runs under Electron. Its `malloc` traps on a request above 2 GiB, and once
// 16 GiB are in use.

/// The largest safe request to `malloc`, with a margin.
constexpr size_t kLargestFromMalloc = size_t{1} << 30;

/// Makes ggml allocate all but small host buffers with `mmap`. Call it after the CPU backend has loaded.
void keep_large_buffers_from_malloc();

}  // namespace shardscope::runtime
