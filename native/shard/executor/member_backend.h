#pragma once

#include <deque>

#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/devices/setup.h"
#include "shard/executor/cpu_thread_pool.h"

namespace shardscope::shard {

/// A member's own ggml backend, as a queue: what is started on it happens in order, and only `wait` blocks on a GPU.
/// A CPU shard does the work at once, on a pool of its own threads. One thread at a time may use it.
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

  /// Gives the host memory that has the bytes after `wait`, until the next read. Throws `Error`.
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
  ggml_backend_event_ptr done_;  ///< Only if waiting should not spin.

  const void* unordered_write_ = nullptr;  ///< The data of the latest write, while later work may overtake it.
  bool is_interrupted_ = false;
};

using MemberBackends = std::deque<MemberBackend>;

}  // namespace shardscope::shard
