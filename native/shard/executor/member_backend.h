#pragma once

#include <deque>

#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/devices/setup.h"
#include "shard/executor/cpu_thread_pool.h"

namespace shardscope::shard {

/// A member's own ggml backend, used as a queue. Work runs in the order in which it was started. On a GPU only `wait`
/// blocks. A CPU shard does the work at once, on its own thread pool. One thread at a time may use it.
class MemberBackend {
 public:
  MemberBackend(const Member& member, const Setup& setup);
  MemberBackend(const MemberBackend&) = delete;
  MemberBackend& operator=(const MemberBackend&) = delete;
  ~MemberBackend();

  ggml_backend_t get() const { return backend_.get(); }
  const Member& member() const { return member_; }

  /// The user's limit on any one allocation.
  size_t max_buffer() const { return max_buffer_; }

  /// Throws `Error`.
  void start(ggml_cgraph graph);

  /// The data must stay as it is until it has been written.
  void start_write(ggml_tensor tensor, const void* data, size_t size);

  /// Returns host memory that holds the bytes from the next `wait` until the next read. Throws `Error`.
  char* start_read(const ggml_tensor& tensor, size_t offset, size_t size);

  void wait();

  /// Ends a CPU shard's graph after the current node, from within that node.
  void interrupt() { is_interrupted_ = true; }

 private:
  void start_threads();
  void order_writes();

  const Member member_;
  const size_t max_buffer_;
  CpuThreadPool pool_;
  ggml_backend_buffer_ptr staging_;
  ggml_backend_buffer_ptr spare_word_;  ///< See `order_writes`.
  ggml_backend_ptr backend_;
  ggml_backend_event_ptr done_;  ///< Set only if waiting should not spin.

  const void* unordered_write_ = nullptr;  ///< The data of the latest write, while later work may overtake it.
  bool is_interrupted_ = false;
};

using MemberBackends = std::deque<MemberBackend>;

}  // namespace shardscope::shard
