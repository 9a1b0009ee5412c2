#pragma once

#include <memory>
#include <vector>

#include "ggml-backend.h"
#include "ggml-cpu.h"

namespace shardscope::shard {

using CpuThreadPool = std::shared_ptr<ggml_threadpool>;

/// What a pool's threads do after a graph.
enum class Idling {
  sleep,         ///< At once, which leaves the cores to other pools.
  spin_briefly,  ///< For a few milliseconds, which spans the gap between two layers.
};

/// Threads for the CPU backend, which would otherwise start new ones for every graph. They keep to `processors`, if
/// any are given, and so does the thread that first computes with them.
CpuThreadPool start_cpu_thread_pool(ggml_backend_dev_t cpu, int threads, Idling idling,
                                    const std::vector<int>& processors = {});

}  // namespace shardscope::shard
