#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "shard/executor/cpu_runner.h"
#include "shard/executor/cuda/runner.h"
#include "shard/executor/device_threads.h"
#include "shard/executor/per_program.h"
#include "shard/executor/recording.h"
#include "shard/executor/segment_runner.h"
#include "shard/executor/tap.h"

namespace shardscope::shard {

/// Runs programs on all members at once. It picks the fastest runner that they allow: `cuda::Runner` for our CUDA
/// kernels, `CpuRunner` for CPU shards on the host path, and `SegmentRunner` for all else.
class Executor {
 public:
  explicit Executor(const Setup& setup);

  /// Returns when every device has finished. Throws `Error`, or `LostDevice`.
  void run(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs);

  /// Runs the program node by node, and times each node.
  std::vector<Span> time(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs);

  /// Runs the program, and reads each device's shard of one node on the way.
  void tap(const std::shared_ptr<const Program>& program, std::vector<Upload> inputs, Tap& tap);

  /// Reads pieces of a result.
  void download(const std::vector<Download>& pieces) { group_->download(pieces); }

 private:
  void run_on_threads(std::vector<Upload> inputs, DeviceThreads::Job job);

  const Setup& setup_;
  std::shared_ptr<DeviceGroup> group_;
  PerProgram<CpuRunner> cpu_runners_;
  PerProgram<SegmentRunner> segment_runners_;
  DeviceThreads threads_;
  std::optional<cuda::Runner> cuda_;
};

}  // namespace shardscope::shard
