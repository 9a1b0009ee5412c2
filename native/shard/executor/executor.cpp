#include "shard/executor/executor.h"

namespace shardscope::shard {

Executor::Executor(const Setup& setup)
    : setup_(setup), group_(std::make_shared<DeviceGroup>(setup)), threads_(setup.names(), setup.stall_timeout) {
  if (setup.path.has_own_kernels()) cuda_.emplace(setup, group_, threads_);
}

void Executor::run(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs) {
  if (cuda_) {
    cuda_->run(program, inputs);
  } else if (setup_.has_only_cpus() && setup_.path.kind == Path::Kind::host) {
    run_on_threads(std::move(inputs), [program, runner = cpu_runners_.get(program, *group_)](
                                          int device, const Barrier& barrier) { runner->run(device, barrier); });
  } else {
    run_on_threads(std::move(inputs), [program, runner = segment_runners_.get(program, *group_)](
                                          int device, const Barrier& barrier) { runner->run(device, barrier); });
  }
}

std::vector<Span> Executor::time(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs) {
  const auto by_device = std::make_shared<std::vector<std::vector<Span>>>(setup_.devices());
  run_on_threads(std::move(inputs),
                 [program, runner = segment_runners_.get(program, *group_), by_device](
                     int device, const Barrier& barrier) { (*by_device)[device] = runner->time(device, barrier); });
  std::vector<Span> spans;
  for (const std::vector<Span>& own : *by_device) spans.insert(spans.end(), own.begin(), own.end());
  return spans;
}

void Executor::tap(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs, Tap& tap) {
  const auto by_device = std::make_shared<std::vector<Summary>>(setup_.devices());
  run_on_threads(std::move(inputs), [program, runner = segment_runners_.get(program, *group_), by_device,
                                     node = tap.node](int device, const Barrier& barrier) {
    (*by_device)[device] = run_tapped(*runner, node, device, barrier);
  });
  tap.summaries = *by_device;
}

void Executor::run_on_threads(std::vector<Upload> inputs, DeviceThreads::Job job) {
  threads_.run([group = group_, inputs = std::move(inputs), job = std::move(job)](int device, const Barrier& barrier) {
    for (const Upload& input : inputs) group->fetch(input, device);
    try {
      job(device, barrier);
    } catch (...) {
      // What was queued must not run into the next step.
      group->backends[device].wait();
      throw;
    }
  });
}

}  // namespace shardscope::shard
