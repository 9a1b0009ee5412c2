#pragma once

#include <memory>

#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/setup.h"

namespace shardscope::shard {

/// A member's own ggml backend. A CPU shard gets a pool of its own threads, which sleep between graphs.
class MemberBackend {
 public:
  MemberBackend(const Member& member, const Setup& setup);
  MemberBackend(const MemberBackend&) = delete;
  MemberBackend& operator=(const MemberBackend&) = delete;
  ~MemberBackend();

  ggml_backend_t get() const { return backend_.get(); }

  /// A GPU only queues the work. Throws `Error`.
  void start(ggml_cgraph graph);
  void wait() const;

  /// Ends a CPU shard's graph after the current node, from within that node.
  void interrupt() { is_interrupted_ = true; }

 private:
  void start_pool(const Member& member);

  std::shared_ptr<ggml_threadpool> pool_;
  ggml_backend_ptr backend_;
  ggml_backend_event_ptr done_;  ///< Only if waiting should not spin.
  bool is_remote_;
  bool is_interrupted_ = false;
};

}  // namespace shardscope::shard
