#include "shard/executor/member_backend.h"

#include <optional>
#include <thread>
#include <utility>

#include "shard/error.h"
#include "shard/executor/cuda/capture_mutex.h"
#include "shard/executor/subgraph.h"

namespace shardscope::shard {

MemberBackend::MemberBackend(const Member& member, const Setup& setup)
    : member_(member), max_buffer_(setup.max_buffer), backend_(ggml_backend_dev_init(member.device, nullptr)) {
  if (!backend_) throw Error(member.name + " could not be started");
  if (member.is_cpu()) start_threads();
  if (!member.is_vulkan()) return;
  spare_word_.reset(ggml_backend_alloc_buffer(get(), sizeof(float)));
  if (!spare_word_) throw out_of_memory(member.name + " has no room left", member.name);
  // Vulkan's own wait spins. That is quickest, but here it would leave no core for the driver's threads.
  if (unsigned(setup.devices()) >= std::thread::hardware_concurrency())
    done_.reset(ggml_backend_event_new(member.device));
}

MemberBackend::~MemberBackend() {
  const std::lock_guard lock(cuda::capture_mutex);
  backend_.reset();
}

void MemberBackend::start(ggml_cgraph graph) {
  if (graph.n_nodes == 0) return;
  order_writes();
  is_interrupted_ = false;
  std::optional<Subgraph> subgraph;
  if (member_.is_remote()) graph = subgraph.emplace(graph).graph();
  const ggml_status status = ggml_backend_graph_compute_async(get(), &graph);
  if (status == GGML_STATUS_SUCCESS || is_interrupted_) return;
  throw Error(std::string("computing from ") + graph.nodes[0]->name + " to " + graph.nodes[graph.n_nodes - 1]->name +
                  " ended with " + ggml_status_to_string(status),
              {status == GGML_STATUS_ALLOC_FAILED ? ErrorFacts::Limit::memory : ErrorFacts::Limit::none, member_.name,
               graph.nodes[0]->name});
}

void MemberBackend::start_write(ggml_tensor tensor, const void* data, size_t size) {
  ggml_backend_tensor_set_async(get(), &tensor, data, 0, size);
  if (spare_word_) unordered_write_ = data;
}

char* MemberBackend::start_read(const ggml_tensor& tensor, size_t offset, size_t size) {
  const bool is_large_enough = staging_ && ggml_backend_buffer_get_size(staging_.get()) >= size;
  // An earlier write may still be reading this memory. On Vulkan it may be on another queue.
  if (unordered_write_ || (staging_ && !is_large_enough)) wait();
  if (!is_large_enough) staging_.reset(ggml_backend_buft_alloc_buffer(member_.host_memory(), size));
  if (!staging_) throw out_of_memory("the host has no room left in its memory");
  auto* bytes = static_cast<char*>(ggml_backend_buffer_get_base(staging_.get()));
  ggml_backend_tensor_get_async(get(), &tensor, bytes, offset, size);
  return bytes;
}

void MemberBackend::wait() {
  if (done_) {
    ggml_backend_event_record(done_.get(), get());
    ggml_backend_event_synchronize(done_.get());
  }
  ggml_backend_synchronize(get());
  unordered_write_ = nullptr;
}

void MemberBackend::start_threads() {
  // A step is one graph, so waking costs little. Spinning threads would take cores from other contexts.
  pool_ = start_cpu_thread_pool(member_.device, member_.threads, Idling::sleep,
                                member_.numa_node ? member_.numa_node->processors : std::vector<int>());
  find_function<ggml_backend_set_n_threads_t>(member_.device, "ggml_backend_set_n_threads")(get(), member_.threads);
  find_function<decltype(&ggml_backend_cpu_set_threadpool)>(member_.device, "ggml_backend_cpu_set_threadpool")(
      get(), pool_.get());
  find_function<ggml_backend_set_abort_callback_t>(member_.device, "ggml_backend_set_abort_callback")(
      get(), [](void* flag) { return *static_cast<bool*>(flag); }, &is_interrupted_);
}

/// Vulkan's backend puts a memory barrier before each write from pinned memory, but none after it. A kernel could then
/// read data that has not arrived. One more dummy write adds the missing barrier.
void MemberBackend::order_writes() {
  if (!unordered_write_) return;
  ggml_tensor spare{GGML_TYPE_I8, spare_word_.get(), {1, 1, 1, 1}, {1, 1, 1, 1}};
  spare.data = ggml_backend_buffer_get_base(spare_word_.get());
  ggml_backend_tensor_set_async(get(), &spare, std::exchange(unordered_write_, nullptr), 0, 1);
}

}  // namespace shardscope::shard
