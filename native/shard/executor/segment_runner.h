#pragma once

#include <functional>
#include <vector>

#include "shard/executor/device_group.h"
#include "shard/executor/recording.h"

namespace shardscope::shard {

/// Runs a program on any mix of devices: each starts its stretches in turn, and the team's reducer sums between them.
/// Every device calls the same function, on its own thread, and is idle when that returns.
class SegmentRunner {
 public:
  SegmentRunner(const Program& program, DeviceGroup& group);

  const Program& program() const { return program_; }
  MemberBackend& backend(int device) const { return group_.backends[device]; }

  void run(int device, const Barrier& barrier) const;

  /// The same, but the caller starts each stretch.
  void run(int device, const Barrier& barrier, const std::function<void(const Segment&)>& start) const;

  /// The same, but it waits for each node, which is slower and keeps nodes from fusing.
  std::vector<Span> time(int device, const Barrier& barrier) const;

 private:
  void exchange(size_t instruction, int device, const Barrier& barrier) const;

  const Program& program_;
  DeviceGroup& group_;
  std::vector<Reducer::Sum> sums_;  ///< By step.
};

}  // namespace shardscope::shard
