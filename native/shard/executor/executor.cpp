#include "shard/executor/executor.h"

namespace shardscope::shard {

Executor::Executor(const Setup& setup)
    : setup_(setup), team_(std::make_shared<Team>(setup)), crew_(setup.names(), setup.stall_timeout) {
  if (setup.path.has_own_kernels()) cuda_.emplace(setup, team_, crew_);
}

void Executor::run(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs) {
  if (cuda_) {
    cuda_->run(program, inputs);
  } else if (setup_.has_only_cpus() && setup_.path.kind == Path::Kind::host) {
    run_on_crew(std::move(inputs), [program, step = cpu_steps_.get(program, *team_)](
                                       int device, const Crew::Meet& meet) { step->run(device, meet); });
  } else {
    run_on_crew(std::move(inputs), [program, steps = stepwise_.get(program, *team_)](
                                       int device, const Crew::Meet& meet) { steps->run(device, meet); });
  }
}

std::vector<Span> Executor::time(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs) {
  const auto by_device = std::make_shared<std::vector<std::vector<Span>>>(setup_.devices());
  run_on_crew(std::move(inputs),
              [program, steps = stepwise_.get(program, *team_), by_device](int device, const Crew::Meet& meet) {
                (*by_device)[device] = steps->time(device, meet);
              });
  std::vector<Span> spans;
  for (const std::vector<Span>& own : *by_device) spans.insert(spans.end(), own.begin(), own.end());
  return spans;
}

void Executor::tap(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs, Tap& tap) {
  const auto by_device = std::make_shared<std::vector<Summary>>(setup_.devices());
  run_on_crew(std::move(inputs), [program, steps = stepwise_.get(program, *team_), by_device, node = tap.node](
                                     int device, const Crew::Meet& meet) {
    (*by_device)[device] = run_tapped(*steps, node, device, meet);
  });
  tap.summaries = *by_device;
}

void Executor::run_on_crew(std::vector<Upload> inputs, Crew::Job job) {
  crew_.run([team = team_, inputs = std::move(inputs), job = std::move(job)](int device, const Crew::Meet& meet) {
    for (const Upload& input : inputs) team->fetch(input, device);
    try {
      job(device, meet);
    } catch (...) {
      // What was queued must not run into the next step.
      team->backends[device].wait();
      throw;
    }
  });
}

}  // namespace shardscope::shard
