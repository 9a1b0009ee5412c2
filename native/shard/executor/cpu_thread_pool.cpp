#include "shard/executor/cpu_thread_pool.h"

#include "shard/devices/member.h"

namespace shardscope::shard {

CpuThreadPool start_cpu_thread_pool(ggml_backend_dev_t cpu, int threads, Idling idling,
                                    const std::vector<int>& processors) {
  ggml_threadpool_params params = ggml_threadpool_params_default(threads);
  params.poll = idling == Idling::sleep ? 0 : 1;
  // A paused pool binds the thread that first uses it, and not the one that makes it.
  params.paused = true;
  for (const int processor : processors) {
    if (processor < GGML_MAX_N_THREADS) params.cpumask[processor] = true;
  }
  return {find_function<decltype(&ggml_threadpool_new)>(cpu, "ggml_threadpool_new")(&params),
          find_function<decltype(&ggml_threadpool_free)>(cpu, "ggml_threadpool_free")};
}

}  // namespace shardscope::shard
