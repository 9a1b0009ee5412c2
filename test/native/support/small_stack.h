#pragma once

#include <cstddef>
#include <functional>

#include "shard/compile/program_cache.h"

namespace shardscope::test {

/// Compiles a graph on a thread with a stack of 256 KiB: with the cache cold, warm, and after `recycle` has reused one
/// of the graph's tensor structs for something else. Checks each program, and returns the most stack that any took.
size_t peak_stack_of_compiling(const shard::Setup& setup, shard::Memory& memory, ggml_cgraph& graph,
                               const std::function<void()>& recycle);

constexpr size_t kStackLimit = 176000;

/// How much the peak may differ between two graphs: malloc goes deeper for large blocks.
constexpr size_t kAllocatorPaths = 1024;

/// ThreadSanitizer keeps more than the whole of such a stack for itself.
#if defined(__SANITIZE_THREAD__)
constexpr bool kCanRunOnSmallStack = false;
#else
constexpr bool kCanRunOnSmallStack = true;
#endif

}  // namespace shardscope::test
