#pragma once

#include <functional>
#include <memory>

#include "shard/compile/program.h"
#include "shard/executor/device_threads.h"
#include "shard/executor/member_backend.h"

namespace shardscope::shard {

/// Up to this many values, a sum's latency outweighs its bandwidth.
constexpr size_t kSmallSumValues = size_t{32} * 1024;

/// Carries out all-reduces by one path. Every device ends up with the same bits.
class Reducer {
 public:
  /// Each device calls this on its own thread, after it has queued its summand. Work that it queues next sees the sum.
  using Sum = std::function<void(int device, const Barrier& barrier)>;

  virtual ~Reducer() = default;

  /// Sets up a sum once, for use in every step. The summands must outlive the result. Throws `Error`.
  virtual Sum prepare(const Shards& summands) = 0;
};

/// Makes the reducer for the setup's path. Our CUDA kernels have their own runner, so their paths get the host's
/// reducer.
std::unique_ptr<Reducer> make_reducer(const Setup& setup, MemberBackends& backends);

}  // namespace shardscope::shard
