#include "shard/executor/member_backend.h"

#include <thread>

#include "ggml-cpu.h"
#include "shard/error.h"

namespace shardscope::shard {
namespace {

/// The CPU backend is a plug-in, so its functions are found by name.
template <typename Function>
Function* find_function(ggml_backend_t backend, const char* name) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(ggml_backend_get_device(backend));
  return registry ? reinterpret_cast<Function*>(ggml_backend_reg_get_proc_address(registry, name)) : nullptr;
}

bool threads_outnumber_cores(const Setup& setup) {
  unsigned threads = 0;
  for (const Member& member : setup.members) threads += member.threads;
  return threads > std::thread::hardware_concurrency();
}

}  // namespace

MemberBackend::MemberBackend(const Member& member, const Setup& setup)
    : backend_(ggml_backend_dev_init(member.device, nullptr)) {
  if (!backend_) throw Error(member.name + " could not be started");
  auto* set_threads = find_function<decltype(ggml_backend_cpu_set_n_threads)>(get(), "ggml_backend_set_n_threads");
  auto* new_pool = find_function<decltype(ggml_threadpool_new)>(get(), "ggml_threadpool_new");
  auto* free_pool = find_function<decltype(ggml_threadpool_free)>(get(), "ggml_threadpool_free");
  auto* set_pool = find_function<decltype(ggml_backend_cpu_set_threadpool)>(get(), "ggml_backend_cpu_set_threadpool");
  if (!set_threads || !new_pool || !free_pool || !set_pool) return;

  ggml_threadpool_params params = ggml_threadpool_params_default(member.threads);
  if (threads_outnumber_cores(setup)) params.poll = 0;
  pool_.reset(new_pool(&params), free_pool);
  set_threads(get(), member.threads);
  set_pool(get(), pool_.get());
}

}  // namespace shardscope::shard
