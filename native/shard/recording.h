#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace shardscope::shard {

struct Program;

/// The programs of one step, in order. There are several if the host or another device computes in between.
using Programs = std::vector<std::shared_ptr<const Program>>;

/// Notes what this thread runs on any shard device, for as long as it lives.
class Recording {
 public:
  Recording() : outer_(std::exchange(slot(), this)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { slot() = outer_; }

  static Recording* current() { return slot(); }

  Programs programs;
  bool has_stalled = false;
  std::optional<int> failed_node;  ///< In the last program, which could be lowered only up to there.

 private:
  static Recording*& slot() {
    thread_local Recording* recording = nullptr;
    return recording;
  }

  Recording* outer_;
};

}  // namespace shardscope::shard
