#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <vector>

#include "shard/executor/device_group.h"

namespace shardscope::shard {

/// Runs a program on CPU shards only. Each shard runs it as one graph, in which the collectives are custom nodes. So a
/// shard's threads start once per step, and all of them help with a sum.
class CpuRunner {
 public:
  CpuRunner(const Program& program, DeviceGroup& group);

  /// Every device calls it, on its own thread.
  void run(int device, const Barrier& barrier);

 private:
  using Work = std::function<void(int thread, int threads)>;

  struct Call {
    ggml_tensor node;
    Work work;
  };

  struct Shard {
    std::vector<ggml_tensor*> nodes;
    std::deque<Call> calls;
    const Barrier* barrier = nullptr;
    std::exception_ptr failure;
  };

  void add_instruction(const Instruction& instruction, int device);
  void add_call(int device, Work work);

  /// Adds work that uses the barrier. Only one of the shard's threads runs it, and it may throw.
  void add_synchronized(int device, std::function<void(const Barrier&)> work);

  const Program& program_;
  DeviceGroup& group_;
  std::vector<Shard> shards_;
};

}  // namespace shardscope::shard
