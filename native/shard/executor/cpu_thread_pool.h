#pragma once

#include <memory>
#include <vector>

#include "ggml-backend.h"
#include "ggml-cpu.h"

namespace shardscope::shard {

using CpuThreadPool = std::shared_ptr<ggml_threadpool>;

/// What a pool's threads do after a graph.
enum class Idling {
  sleep,         ///< They sleep at once, which leaves the cores to other pools.
  spin_briefly,  ///< They spin for a few milliseconds, which spans the gap between two layers.
};

/// Starts threads for the CPU backend, which would otherwise start new ones for every graph. If `processors` are given,
/// the threads are bound to them. So is the first thread that computes with the pool.
CpuThreadPool start_cpu_thread_pool(ggml_backend_dev_t cpu, int threads, Idling idling,
                                    const std::vector<int>& processors = {});

}  // namespace shardscope::shard
