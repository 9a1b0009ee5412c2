#pragma once

#include <memory>
#include <optional>

#include "shard/compile/program_cache.h"
#include "shard/devices/setup.h"
#include "shard/executor/executor.h"
#include "shard/ggml/optimizer.h"
#include "shard/memory/memory.h"
#include "shard/memory/result_sizes.h"

namespace shardscope::shard {

/// The ggml backend of a shard device. It compiles each graph and runs the program. llama.cpp makes one per context.
class Backend {
 public:
  Backend(const Setup& setup, Memory& memory);

  /// Returns the program that ran. Throws `Error`, or `LostDevice`.
  std::shared_ptr<const Program> compute(const ggml_cgraph& graph);

  /// Makes a backend, wrapped for ggml.
  static ggml_backend_t create(const Setup& setup, Memory& memory);

 private:
  static Backend& of(ggml_backend_t handle) { return *static_cast<Backend*>(handle->context); }

  /// ggml's scheduler calls this before it allocates a graph. It reorders the nodes, and sizes the split results.
  void prepare(ggml_cgraph& graph, const ggml_backend_graph_optimize_params& allocator);

  std::shared_ptr<const Program> program_for(const ggml_cgraph& graph);
  void execute(const std::shared_ptr<const Program>& program);

  /// llama.cpp reads the logits through this.
  void read(const ggml_tensor& tensor, void* data, size_t offset, size_t size);

  const Setup& setup_;
  Optimizer optimizer_;
  ResultSizes result_sizes_;
  ProgramCache programs_;
  std::optional<Executor> executor_;
};

}  // namespace shardscope::shard
