#include "shard/executor/cpu_runner.h"

#include <cstring>
#include <utility>

#include "shard/executor/all_reduce/host_reducer.h"

namespace shardscope::shard {

CpuStep::CpuStep(const Program& program, Team& team) : program_(program), team_(team), shards_(team.backends.size()) {
  for (int device = 0; device < int(shards_.size()); ++device) {
    for (const Step& step : program.steps) add_step(step, device);
  }
}

void CpuStep::run(int device, const Crew::Meet& meet) {
  Shard& shard = shards_[device];
  shard.meet = &meet;
  team_.backends[device].start(program_.members[device].view(shard.nodes));
  if (shard.failure) std::rethrow_exception(std::exchange(shard.failure, nullptr));
}

void CpuStep::add_step(const Step& step, int device) {
  if (const auto* stretch = std::get_if<Compute>(&step)) {
    const ggml_cgraph graph = stretch->graph(program_, device);
    shards_[device].nodes.insert(shards_[device].nodes.end(), graph.nodes, graph.nodes + graph.n_nodes);
  } else if (const auto* reduce = std::get_if<AllReduce>(&step)) {
    const Range own = Range{0, reduce->count()}.part(device, int(shards_.size()));
    add_meeting(device, [](const Crew::Meet& meet) { meet(); });
    std::vector<void*> summands;
    for (const ggml_tensor* shard : reduce->shards) summands.push_back(shard->data);
    add_call(device, [summands, own](int thread, int threads) {
      sum_in_place(GGML_TYPE_F32, summands, own.part(thread, threads));
    });
    add_meeting(device, [](const Crew::Meet& meet) { meet(); });
  } else {
    add_meeting(device, [this, &step, device](const Crew::Meet& meet) {
      team_.converter.convert(program_, std::get<Convert>(step), device, meet);
    });
  }
}

void CpuStep::add_call(int device, Work work) {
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

void CpuStep::add_meeting(int device, std::function<void(const Crew::Meet&)> work) {
  add_call(device, [this, device, work = std::move(work)](int thread, int /*threads*/) {
    if (thread != 0) return;
    try {
      work(*shards_[device].meet);
    } catch (...) {
      // It cannot pass through ggml, which is C.
      shards_[device].failure = std::current_exception();
      team_.backends[device].interrupt();
    }
  });
}

}  // namespace shardscope::shard
