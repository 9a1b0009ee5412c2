#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "shard/executor/cuda/cards.h"

namespace shardscope::shard::cuda {

/// A program as a list of stages. In each stage, every device queues some work. A stream can wait only for an event
/// that has been recorded, so all devices must queue one stage before any queues the next.
class Schedule {
 public:
  Schedule(const Program& program, Cards& cards);

  /// Every device calls it, on its own thread.
  void queue(int device, const Barrier& barrier) const;

  /// Queues everything from this thread, as a capture needs.
  void queue_for_capture() const;

  /// False if the program waits for the host. Also false for prefill, which never repeats and is not bound by launches.
  bool suits_replay() const { return suits_replay_; }

 private:
  /// `barrier` is null during a capture.
  using Stage = std::function<void(int device, const Barrier* barrier)>;

  void add_compute(std::function<ggml_cgraph(int device)> graph_of);
  void add_segment(const Segment& segment);
  void add_conversion(const Convert& instruction);
  void add_overlapped(const Segment& segment, const AllReduce& reduce, int pieces);
  const Exchange& add_sum(const AllReduce& reduce, Range range);
  void add_wait(const Exchange& exchange);

  const Program& program_;
  Cards& cards_;
  std::vector<Stage> stages_;
  std::deque<Exchange> exchanges_;
  std::deque<ggml_tensor> pieces_;
  std::deque<std::vector<ggml_tensor*>> piece_graphs_;
  bool suits_replay_;
};

}  // namespace shardscope::shard::cuda
