#include "shard/executor/segment_runner.h"

namespace shardscope::shard {

Stepwise::Stepwise(const Program& program, Team& team) : program_(program), team_(team) {
  sums_.reserve(program.steps.size());
  for (const Step& step : program.steps) {
    const auto* reduce = std::get_if<AllReduce>(&step);
    sums_.push_back(reduce ? team.reducer->prepare(reduce->shards) : nullptr);
  }
}

void Stepwise::run(int device, const Crew::Meet& meet) const {
  run(device, meet, [&](const Compute& stretch) { backend(device).start(stretch.graph(program_, device)); });
}

void Stepwise::run(int device, const Crew::Meet& meet, const std::function<void(const Compute&)>& start) const {
  for (size_t step = 0; step < program_.steps.size(); ++step) {
    if (const auto* stretch = std::get_if<Compute>(&program_.steps[step])) {
      start(*stretch);
    } else {
      exchange(step, device, meet);
    }
  }
  backend(device).wait();
}

std::vector<Span> Stepwise::time(int device, const Crew::Meet& meet) const {
  const MemberGraph& member = program_.members[device];
  std::vector<Span> spans;
  const auto measure = [&](size_t step, int node, const auto& work) {
    const Span::Time begin = Span::Clock::now();
    work();
    backend(device).wait();
    spans.push_back({&program_, device, int(step), node, begin, Span::Clock::now()});
  };

  backend(device).wait();
  for (size_t step = 0; step < program_.steps.size(); ++step) {
    if (const auto* stretch = std::get_if<Compute>(&program_.steps[step])) {
      for (auto [at, end] = stretch->ranges[device]; at < end; ++at) {
        const ggml_cgraph one = member.view(at, at + 1);
        if (!ggml_op_is_empty(one.nodes[0]->op)) measure(step, member.origin(at), [&] { backend(device).start(one); });
      }
    } else {
      measure(step, kNoNode, [&] { exchange(step, device, meet); });
    }
  }
  return spans;
}

void Stepwise::exchange(size_t step, int device, const Crew::Meet& meet) const {
  if (sums_[step]) return sums_[step](device, meet);
  backend(device).wait();
  team_.converter.convert(program_, std::get<Convert>(program_.steps[step]), device, meet);
}

}  // namespace shardscope::shard
