#include "shard/ggml/backend.h"

#include "shard/compile/lower.h"
#include "shard/executor/recording.h"

namespace shardscope::shard {

Backend::Backend(const Setup& setup, Memory& memory)
    : setup_(setup), optimizer_(setup), result_sizes_(setup, memory), programs_(setup, memory) {
  if (!setup.is_dry) executor_.emplace(setup);
}

std::shared_ptr<const Program> Backend::compute(const ggml_cgraph& graph) {
  std::shared_ptr<const Program> program = program_for(graph);
  Recording* recording = Recording::current();
  if (recording) recording->programs.push_back(program);
  try {
    if (executor_) execute(program);
  } catch (const LostDevice&) {
    if (recording) recording->has_lost_device = true;
    throw;
  }
  for (const auto& [index, state] : program->results) {
    const ggml_tensor& root = program->graph[index].tensor;
    Storage::of(root).set_state(root, state);
  }
  return program;
}

std::shared_ptr<const Program> Backend::program_for(const ggml_cgraph& graph) {
  try {
    return programs_.program_for(graph);
  } catch (const LoweringError& error) {
    if (Recording* recording = Recording::current()) {
      recording->programs.push_back(error.program);
      recording->failed_node = error.node;
    }
    throw;
  }
}

void Backend::prepare(ggml_cgraph& graph, const ggml_backend_graph_optimize_params& allocator) {
  const std::vector<AllocationDependency> dependencies = optimizer_.optimize(graph);
  for (const AllocationDependency& dependency : dependencies)
    allocator.add_alloc_dep(allocator.user_data, dependency.tensor, dependency.until);
  if (setup_.on_scheduled) setup_.on_scheduled(graph, dependencies);
  result_sizes_.assign(graph);
}

void Backend::execute(const std::shared_ptr<const Program>& program) {
  std::vector<Upload> inputs;
  for (StagingBuffer* staging : program->staging_buffers) {
    for (Upload& input : staging->take()) inputs.push_back(std::move(input));
  }
  Recording* recording = Recording::current();
  if (recording && recording->tap && recording->tap->program + 1 == recording->programs.size())
    return executor_->tap(program, std::move(inputs), *recording->tap);
  if (!recording || !recording->is_timed) return executor_->run(program, std::move(inputs));
  for (const Span& span : executor_->time(program, std::move(inputs))) recording->spans.push_back(span);
}

void Backend::read(const ggml_tensor& tensor, void* data, size_t offset, size_t size) {
  if (!executor_ || !is_sharded(tensor)) return ggml_backend_tensor_get(&tensor, data, offset, size);
  read_tensor(tensor, data, offset, size, [&](const std::vector<Download>& pieces) { executor_->download(pieces); });
}

ggml_backend_t Backend::create(const Setup& setup, Memory& memory) {
  static ggml_guid guid = {'s', 'h', 'a', 'r', 'd', 's', 'c', 'o', 'p', 'e', 0x3b, 0x91, 0xe7, 0x5c, 0x08, 0xd2};
  ggml_backend_i interface {};
  interface.get_name = [](ggml_backend_t handle) { return of(handle).setup_.name.c_str(); };
  interface.free = [](ggml_backend_t handle) {
    delete &of(handle);
    delete handle;
  };
  interface.graph_compute = [](ggml_backend_t handle, ggml_cgraph* graph) {
    return or_logged(GGML_STATUS_FAILED, [&] {
      of(handle).compute(*graph);
      return GGML_STATUS_SUCCESS;
    });
  };
  interface.get_tensor_async = [](ggml_backend_t handle, const ggml_tensor* tensor, void* data, size_t offset,
                                  size_t size) { of(handle).read(*tensor, data, offset, size); };
  interface.graph_optimize = [](ggml_backend_t handle, ggml_cgraph* graph, ggml_backend_graph_optimize_params* params) {
    or_logged(false, [&] {
      of(handle).prepare(*graph, *params);
      return true;
    });
  };
  auto context = std::make_unique<Backend>(setup, memory);
  return new ggml_backend{&guid, interface, memory.type()->device, context.release()};
}

}  // namespace shardscope::shard
