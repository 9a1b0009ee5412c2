#pragma once

#include <array>
#include <memory>
#include <vector>

#include "shard/executor/all_reduce/narrowing.h"
#include "shard/executor/all_reduce/reducer.h"

namespace shardscope::shard {

/// Uses the all-reduce of the members' own backend, which only queues work on the devices.
///
/// It sums two devices at a time. CUDA's all-reduce takes no more, and Vulkan's gives different bits on three or more
/// devices. Two devices always agree, because addition commutes. More devices use recursive doubling.
class BackendReducer : public Reducer {
 public:
  /// `allows_f16` is for Vulkan, which takes only F32 and narrows it itself. Throws `Error` if there is no all-reduce.
  BackendReducer(MemberBackends& backends, bool allows_f16);

  Sum prepare(const Shards& summands) override;

 private:
  struct Exchange {
    std::array<int, 2> devices;
    std::shared_ptr<void> communicator;
    bool is_broadcast = false;  ///< The second device adds nothing.
  };

  Exchange connect(int first, int second);
  void run(const Exchange& exchange, const Shards& summands, const Narrowed* rounding);
  void sum_on_host(const Exchange& exchange, const Shards& summands);

  MemberBackends& backends_;
  Slots slots_;
  /// These stay alive because Vulkan's descriptors still name them, and Mesa 22 reads even unused descriptors.
  Workspace probes_;
  bool allows_f16_;
  ggml_backend_comm_allreduce_tensor_t all_reduce_;
  std::vector<Exchange> exchanges_;
};

}  // namespace shardscope::shard
