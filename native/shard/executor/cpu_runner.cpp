#include "shard/executor/cpu_runner.h"

#include <cstring>
#include <utility>

#include "shard/executor/all_reduce/host_reducer.h"

namespace shardscope::shard {

CpuRunner::CpuRunner(const Program& program, DeviceGroup& group)
    : program_(program), group_(group), shards_(group.backends.size()) {
  for (int device = 0; device < int(shards_.size()); ++device) {
    for (const Instruction& instruction : program.instructions) add_instruction(instruction, device);
  }
}

void CpuRunner::run(int device, const Barrier& barrier) {
  Shard& shard = shards_[device];
  shard.barrier = &barrier;
  group_.backends[device].start(program_.members[device].view(shard.nodes));
  if (shard.failure) std::rethrow_exception(std::exchange(shard.failure, nullptr));
}

void CpuRunner::add_instruction(const Instruction& instruction, int device) {
  if (const auto* segment = std::get_if<Segment>(&instruction)) {
    const ggml_cgraph graph = segment->graph(program_, device);
    shards_[device].nodes.insert(shards_[device].nodes.end(), graph.nodes, graph.nodes + graph.n_nodes);
  } else if (const auto* reduce = std::get_if<AllReduce>(&instruction)) {
    const Range own = Range{0, reduce->count()}.part(device, int(shards_.size()));
    add_synchronized(device, [](const Barrier& barrier) { barrier.wait(); });
    std::vector<void*> summands;
    for (const ggml_tensor* shard : reduce->shards) summands.push_back(shard->data);
    add_call(device, [summands, own](int thread, int threads) {
      sum_in_place(GGML_TYPE_F32, summands, own.part(thread, threads));
    });
    add_synchronized(device, [](const Barrier& barrier) { barrier.wait(); });
  } else {
    add_synchronized(device, [this, &instruction, device](const Barrier& barrier) {
      group_.converter.convert(program_, std::get<Convert>(instruction), device, barrier);
    });
  }
}

void CpuRunner::add_call(int device, Work work) {
  Shard& shard = shards_[device];
  Call& call = shard.calls.emplace_back(Call{{}, std::move(work)});
  const ggml_custom_op_params params{
      [](ggml_tensor*, int thread, int threads, void* self) { static_cast<Call*>(self)->work(thread, threads); },
      GGML_N_TASKS_MAX, &call};
  std::memcpy(call.node.op_params, &params, sizeof params);
  call.node.op = GGML_OP_CUSTOM;
  call.node.flags = GGML_TENSOR_FLAG_COMPUTE;
  // ggml skips a node without elements.
  std::fill(std::begin(call.node.ne), std::end(call.node.ne), 1);
  shard.nodes.push_back(ggml_set_name(&call.node, "exchange"));
}

void CpuRunner::add_synchronized(int device, std::function<void(const Barrier&)> work) {
  add_call(device, [this, device, work = std::move(work)](int thread, int /*threads*/) {
    if (thread != 0) return;
    try {
      work(*shards_[device].barrier);
    } catch (...) {
      // An exception cannot pass through ggml, which is C.
      shards_[device].failure = std::current_exception();
      group_.backends[device].interrupt();
    }
  });
}

}  // namespace shardscope::shard
