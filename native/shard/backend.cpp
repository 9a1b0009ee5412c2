#include "shard/backend.h"

#include <optional>

#include "shard/executor/executor.h"
#include "shard/program_cache.h"
#include "shard/recording.h"

namespace shardscope::shard {
namespace {

struct Backend {
  Backend(const Setup& given, Memory& memory) : setup(given), programs(given, memory) {
    if (!setup.is_dry) executor.emplace(setup);
  }

  static Backend& of(ggml_backend_t backend) { return *static_cast<Backend*>(backend->context); }

  ggml_status compute(const ggml_cgraph& graph) {
    const std::shared_ptr<const Program> program = programs.program_for(graph);
    Recording* recording = Recording::current();
    if (recording) recording->programs.push_back(program);
    try {
      if (executor) executor->run(program);
    } catch (const Stall&) {
      if (recording) recording->has_stalled = true;
      throw;
    }
    for (const auto& [index, state] : program->results) {
      const ggml_tensor& root = program->graph[index].tensor;
      Storage::of(root).set_state(root, state);
    }
    return GGML_STATUS_SUCCESS;
  }

  const Setup& setup;
  ProgramCache programs;
  std::optional<Executor> executor;
};

}  // namespace

ggml_backend_t create_backend(const Setup& setup, Memory& memory) {
  static ggml_guid guid = {'s', 'h', 'a', 'r', 'd', 's', 'c', 'o', 'p', 'e', 0x3b, 0x91, 0xe7, 0x5c, 0x08, 0xd2};
  ggml_backend_i interface {};
  interface.get_name = [](ggml_backend_t backend) { return Backend::of(backend).setup.name.c_str(); };
  interface.free = [](ggml_backend_t backend) {
    delete &Backend::of(backend);
    delete backend;
  };
  interface.graph_compute = [](ggml_backend_t backend, ggml_cgraph* graph) {
    return or_logged(GGML_STATUS_FAILED, [&] { return Backend::of(backend).compute(*graph); });
  };
  interface.graph_optimize = [](ggml_backend_t backend, ggml_cgraph* graph, ggml_backend_graph_optimize_params*) {
    if (const auto& listener = Backend::of(backend).setup.on_scheduled) listener(*graph);
  };
  auto context = std::make_unique<Backend>(setup, memory);
  return new ggml_backend{&guid, interface, memory.type()->device, context.release()};
}

}  // namespace shardscope::shard
