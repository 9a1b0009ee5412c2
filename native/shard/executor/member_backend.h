#pragma once

#include <memory>

#include "ggml-cpp.h"
#include "shard/setup.h"

namespace shardscope::shard {

/// A member's own ggml backend. A CPU shard gets a pool of its own threads, which lasts from graph to graph.
class MemberBackend {
 public:
  MemberBackend(const Member& member, const Setup& setup);

  ggml_backend_t get() const { return backend_.get(); }

 private:
  std::shared_ptr<ggml_threadpool> pool_;
  ggml_backend_ptr backend_;
};

}  // namespace shardscope::shard
