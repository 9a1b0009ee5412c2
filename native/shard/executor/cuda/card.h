#pragma once

#include <array>
#include <deque>
#include <memory>

#include "ggml-cpp.h"
#include "shard/executor/cuda/driver.h"
#include "shard/executor/cuda/exchange.h"
#include "shard/executor/cuda/peer_link.h"
#include "shard/executor/member_backend.h"

namespace shardscope::shard::cuda {

/// One CUDA device. ggml computes on a private stream, so we exchange on a second stream and order the two with events.
/// No function here waits for the device. One thread at a time may use a card. Failures throw `Error`.
class Card {
 public:
  Card(const Driver& driver, const Member& member, MemberBackend& backend);
  ~Card();

  void reach(const Card& peer);

  /// If this is false, ggml may free scratch memory that a replay still uses.
  bool keeps_scratch_memory() const;

  /// The most tokens for which ggml multiplies by quantised experts with its batched kernel.
  int64_t most_batched_tokens() const { return most_batched_tokens_; }

  /// Events that another stream can wait for. Marking an event again moves it to the end of the queued work.
  ggml_backend_event_t computed() const { return computed_.get(); }
  ggml_backend_event_t exchanged(size_t round) const { return exchanged_[round % 2].get(); }
  void mark_computed() const;
  void mark_exchanged(size_t round) const;

  void compute_after(ggml_backend_event_t point) const;
  void exchange_after(ggml_backend_event_t point) const;

  void compute(const ggml_cgraph& graph) const { backend_.start(graph); }

  /// Computes during our capture. ggml would otherwise start its own capture of a repeated graph, and abort.
  void compute_while_captured(ggml_cgraph graph);

  void move(const Move& move) const;

  /// Whether the exchanges have finished.
  bool is_idle() const;

  /// Also makes the card current for this thread's calls to the driver.
  Stream stream() const;

 private:
  bool was_built_with(const char* feature) const;
  int attribute(int number) const;

  const Driver& driver_;
  MemberBackend& backend_;
  ggml_backend_event_ptr computed_;
  std::array<ggml_backend_event_ptr, 2> exchanged_;
  Context context_ = nullptr;
  std::deque<PeerLink> links_;
  std::shared_ptr<OpaqueStream> stream_;
  std::shared_ptr<OpaqueModule> module_;
  Kernel sum_ = nullptr;
  Kernel copy_ = nullptr;
  int64_t most_batched_tokens_;
  ggml_tensor never_the_same_{};
};

}  // namespace shardscope::shard::cuda
