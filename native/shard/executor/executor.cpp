#include "shard/executor/executor.h"

#include "shard/executor/host_transport.h"
#include "shard/executor/member_backend.h"

namespace shardscope::shard {
namespace {

std::vector<std::string> names_of(const Setup& setup) {
  std::vector<std::string> names;
  names.reserve(setup.members.size());
  for (const Member& member : setup.members) names.push_back(member.name);
  return names;
}

void compute(ggml_backend_t backend, ggml_cgraph graph) {
  if (graph.n_nodes == 0) return;
  const ggml_status status = ggml_backend_graph_compute(backend, &graph);
  if (status == GGML_STATUS_SUCCESS) return;
  throw Error(std::string("computing from ") + graph.nodes[0]->name + " to " + graph.nodes[graph.n_nodes - 1]->name +
              " ended with " + ggml_status_to_string(status));
}

}  // namespace

struct Executor::Devices {
  explicit Devices(const Setup& setup) : transport(setup.devices()) {
    for (const Member& member : setup.members) backends.emplace_back(member, setup);
  }

  void run(const Program& program, int device, const Crew::Meet& meet) {
    for (const Step& step : program.steps) {
      if (const auto* stretch = std::get_if<Compute>(&step)) {
        const auto [begin, end] = stretch->ranges[device];
        compute(backends[device].get(), program.members[device].view(begin, end));
      } else if (const auto* reduce = std::get_if<AllReduce>(&step)) {
        transport.all_reduce(*reduce, device, meet);
      } else {
        const auto& convert = std::get<Convert>(step);
        transport.convert(convert, program.graph[convert.node].tensor, device, meet);
      }
    }
  }

  std::vector<MemberBackend> backends;
  HostTransport transport;
};

Executor::Executor(const Setup& setup)
    : devices_(std::make_shared<Devices>(setup)), crew_(names_of(setup), setup.stall_timeout) {}

void Executor::run(const std::shared_ptr<const Program>& program) {
  crew_.run(
      [devices = devices_, program](int device, const Crew::Meet& meet) { devices->run(*program, device, meet); });
}

}  // namespace shardscope::shard
