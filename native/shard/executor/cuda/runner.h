#pragma once

#include <memory>

#include "shard/executor/cuda/schedule.h"
#include "shard/executor/per_program.h"

namespace shardscope::shard::cuda {

/// Runs programs on CUDA devices without waiting for the host between segments. A repeated program is captured as one
/// CUDA graph, with all its devices and collectives. From then on it is a single launch.
class Runner {
 public:
  Runner(const Setup& setup, std::shared_ptr<DeviceGroup> group, DeviceThreads& threads);

  /// Returns when every device has finished. Throws `Error`, or `LostDevice`.
  void run(const std::shared_ptr<const Program>& program, const std::vector<Upload>& inputs);

 private:
  struct Prepared {
    Prepared(const Program& program, Cards& cards) : schedule(program, cards) {}

    Schedule schedule;
    uint64_t runs = 0;
    std::shared_ptr<OpaqueReplay> replay;
  };

  void queue(const std::shared_ptr<const Program>& program, const std::shared_ptr<Prepared>& prepared);

  /// Logs the reason and returns null if the driver declines.
  std::shared_ptr<OpaqueReplay> capture(const Schedule& schedule);

  void wait();

  const Setup& setup_;
  DeviceThreads& threads_;
  std::shared_ptr<Cards> cards_;
  PerProgram<Prepared> prepared_;
  bool may_replay_;
};

}  // namespace shardscope::shard::cuda
