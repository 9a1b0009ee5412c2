#include "shard/executor/stepwise.h"

namespace shardscope::shard {

void run_stepwise(Team& team, const Program& program, int device, const Crew::Meet& meet) {
  run_steps(team, program, device, meet,
            [&](const Compute& stretch) { team.backends[device].start(stretch.graph(program, device)); });
}

void run_steps(Team& team, const Program& program, int device, const Crew::Meet& meet,
               const std::function<void(const Compute&)>& start) {
  const MemberBackend& backend = team.backends[device];
  for (const Step& step : program.steps) {
    if (const auto* stretch = std::get_if<Compute>(&step)) {
      start(*stretch);
    } else {
      backend.wait();
      team.transport.exchange(program, step, device, meet);
    }
  }
  backend.wait();
}

std::vector<Span> run_timed(Team& team, const Program& program, int device, const Crew::Meet& meet) {
  MemberBackend& backend = team.backends[device];
  const MemberGraph& member = program.members[device];
  std::vector<Span> spans;
  const auto time = [&](size_t step, int node, const auto& work) {
    const Span::Time begin = Span::Clock::now();
    work();
    backend.wait();
    spans.push_back({&program, device, int(step), node, begin, Span::Clock::now()});
  };

  backend.wait();
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (const auto* stretch = std::get_if<Compute>(&step)) {
      for (auto [at, end] = stretch->ranges[device]; at < end; ++at) {
        const ggml_cgraph one = member.view(at, at + 1);
        if (!ggml_op_is_empty(one.nodes[0]->op)) time(index, member.origin(at), [&] { backend.start(one); });
      }
    } else {
      time(index, kNoNode, [&] { team.transport.exchange(program, step, device, meet); });
    }
  }
  return spans;
}

}  // namespace shardscope::shard
