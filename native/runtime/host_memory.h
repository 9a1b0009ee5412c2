#pragma once

namespace shardscope::runtime {

/// In desktop VS Code on Linux the engine runs under Electron, whose `malloc` traps on a request above 2 GiB. After
/// this, no ggml buffer on the host is asked of it at that size. Call it once the CPU backend is loaded.
void keep_large_buffers_from_malloc();

}  // namespace shardscope::runtime
