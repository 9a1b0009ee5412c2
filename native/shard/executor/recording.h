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

/// The time that one device spent on a node or an exchange. That of an exchange includes waiting for the others.
struct Span {
  using Clock = std::chrono::steady_clock;
  using Time = Clock::time_point;

  const Program* program;
  int device;
  int instruction;  ///< Index into the program's steps.
  int node;  ///< Of the program's graph, if the step is a `Segment`. A node that slices a source has several spans.
  Time begin;
  Time end;
};

/// Notes what this thread runs on any shard device, for as long as it lives.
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
  std::optional<int> failed_node;  ///< In the last program, which could be lowered only up to there.

  bool is_timed = false;  ///< Set it to have programs run node by node, and `spans` filled.
  std::vector<Span> spans;

  Tap* tap = nullptr;  ///< Set it to have a node's value read as the step passes it.

 private:
  static Recording*& slot() {
    thread_local Recording* recording = nullptr;
    return recording;
  }

  Recording* outer_;
};

}  // namespace shardscope::shard
