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
  /// Every device calls it on its own thread, once it has started computing its summand. What it starts next sees the
  /// sum in that place.
  using Sum = std::function<void(int device, const Barrier& barrier)>;

  virtual ~Reducer() = default;

  /// Does once what a sum would otherwise do at every step. The summands must outlive the result. Throws `Error`.
  virtual Sum prepare(const Shards& summands) = 0;
};

/// For the setup's path, or for the host's if that uses our CUDA kernels, which have a runner of their own.
std::unique_ptr<Reducer> make_reducer(const Setup& setup, MemberBackends& backends);

}  // namespace shardscope::shard
