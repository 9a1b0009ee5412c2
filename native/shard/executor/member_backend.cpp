#include "shard/executor/member_backend.h"

#include <optional>
#include <thread>

#include "ggml-cpu.h"
#include "shard/cuda/capture_mutex.h"
#include "shard/error.h"
#include "shard/executor/excerpt.h"

namespace shardscope::shard {
namespace {

/// The CPU backend is a plug-in, so its functions are found by name.
template <typename Function>
Function* find_function(const Member& member, const char* name) {
  void* function = ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(member.device), name);
  if (!function) throw Error(member.name + " lacks " + name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

MemberBackend::MemberBackend(const Member& member, const Setup& setup)
    : backend_(ggml_backend_dev_init(member.device, nullptr)), is_remote_(member.is_remote()) {
  if (!backend_) throw Error(member.name + " could not be started");
  if (member.is_cpu()) {
    start_pool(member);
  } else if (unsigned(setup.devices()) >= std::thread::hardware_concurrency()) {
    // Vulkan's own wait spins, which is quickest, but would leave no core for the driver's threads.
    done_.reset(ggml_backend_event_new(member.device));
  }
}

MemberBackend::~MemberBackend() {
  const std::lock_guard lock(cuda::capture_mutex);
  backend_.reset();
}

void MemberBackend::start(ggml_cgraph graph) {
  if (graph.n_nodes == 0) return;
  is_interrupted_ = false;
  std::optional<Excerpt> excerpt;
  if (is_remote_) graph = excerpt.emplace(graph).graph();
  const ggml_status status = ggml_backend_graph_compute_async(get(), &graph);
  if (status == GGML_STATUS_SUCCESS || is_interrupted_) return;
  throw Error(std::string("computing from ") + graph.nodes[0]->name + " to " + graph.nodes[graph.n_nodes - 1]->name +
              " ended with " + ggml_status_to_string(status));
}

void MemberBackend::wait() const {
  if (done_) {
    ggml_backend_event_record(done_.get(), get());
    ggml_backend_event_synchronize(done_.get());
  }
  ggml_backend_synchronize(get());
}

void MemberBackend::start_pool(const Member& member) {
  ggml_threadpool_params params = ggml_threadpool_params_default(member.threads);
  // A step is one graph, so waking costs little, and threads that spun on would take cores from other contexts.
  params.poll = 0;
  // A paused pool binds the thread that first uses it, and not the one that makes it.
  params.paused = true;
  for (const int processor : member.numa_node ? member.numa_node->processors : std::vector<int>()) {
    if (processor < GGML_MAX_N_THREADS) params.cpumask[processor] = true;
  }
  pool_.reset(find_function<decltype(ggml_threadpool_new)>(member, "ggml_threadpool_new")(&params),
              find_function<decltype(ggml_threadpool_free)>(member, "ggml_threadpool_free"));

  find_function<decltype(ggml_backend_cpu_set_n_threads)>(member, "ggml_backend_set_n_threads")(get(), member.threads);
  find_function<decltype(ggml_backend_cpu_set_threadpool)>(member, "ggml_backend_cpu_set_threadpool")(get(),
                                                                                                      pool_.get());
  find_function<decltype(ggml_backend_cpu_set_abort_callback)>(member, "ggml_backend_set_abort_callback")(
      get(), [](void* flag) { return *static_cast<bool*>(flag); }, &is_interrupted_);
}

}  // namespace shardscope::shard
