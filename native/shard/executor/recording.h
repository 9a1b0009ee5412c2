#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace shardscope::shard {

struct Program;
struct Tap;

/// The programs of one step, in order. There are several if the host or another device computes in between.
using Programs = std::vector<std::shared_ptr<const Program>>;

/// The time that one device spent on a node or a collective. A collective's time includes waiting for other devices.
struct Span {
  using Clock = std::chrono::steady_clock;
  using Time = Clock::time_point;

  const Program* program;
  int device;
  int instruction;  ///< An index into the program's instructions.
  int node;         ///< Set if the instruction is a `Segment`. A node that slices a source has several spans.
  Time begin;
  Time end;
};

/// While it lives, it records the programs that this thread runs on any shard device.
class Recording {
 public:
  Recording() : outer_(std::exchange(slot(), this)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { slot() = outer_; }

  static Recording* current() { return slot(); }

  Programs programs;
  bool has_lost_device = false;
  int replays = 0;                 ///< How many of the programs were a single launch.
  std::optional<int> failed_node;  ///< The node of the last program at which lowering failed.

  bool is_timed = false;  ///< Set this to run programs node by node, and fill `spans`.
  std::vector<Span> spans;

  Tap* tap = nullptr;  ///< Set this to read a node's value during the step.

 private:
  static Recording*& slot() {
    thread_local Recording* recording = nullptr;
    return recording;
  }

  Recording* outer_;
};

}  // namespace shardscope::shard
