#pragma once

#include <cstddef>

namespace shardscope::runtime {

// In desktop VS Code on Linux the engine runs under Electron. Its `malloc` traps on a request above 2 GiB, and once
// 16 GiB are in use.

/// The most that may be asked of `malloc` at once, with room to spare.
constexpr size_t kLargestFromMalloc = size_t{1} << 30;

/// After this, ggml's buffers on the host are mapped, whatever their type, unless they are small. Call it once the CPU
/// backend is loaded.
void keep_large_buffers_from_malloc();

}  // namespace shardscope::runtime
