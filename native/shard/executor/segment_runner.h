#pragma once

#include <functional>
#include <vector>

#include "shard/executor/device_group.h"
#include "shard/executor/recording.h"

namespace shardscope::shard {

/// Runs a program on any mix of devices. Each device queues its segments in order, and the group's reducer sums between
/// them. Every device calls the same function on its own thread, and is idle when that returns.
class SegmentRunner {
 public:
  SegmentRunner(const Program& program, DeviceGroup& group);

  const Program& program() const { return program_; }
  MemberBackend& backend(int device) const { return group_.backends[device]; }

  void run(int device, const Barrier& barrier) const;

  /// Lets the caller start each segment.
  void run(int device, const Barrier& barrier, const std::function<void(const Segment&)>& start) const;

  /// Waits for each node, and times it. This is slower, and keeps nodes from fusing.
  std::vector<Span> time(int device, const Barrier& barrier) const;

 private:
  void exchange(size_t instruction, int device, const Barrier& barrier) const;

  const Program& program_;
  DeviceGroup& group_;
  std::vector<Reducer::Sum> sums_;  ///< By instruction.
};

}  // namespace shardscope::shard
