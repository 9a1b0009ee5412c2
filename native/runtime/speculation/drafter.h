#pragma once

#include <memory>
#include <optional>

#include "runtime/model/loader.h"
#include "runtime/model/recurrent_state.h"
#include "runtime/model/vocabulary.h"

struct common_batch;
struct common_speculative;

namespace shardscope::runtime {

/// Guesses the tokens that a context will write next. It has to be shown all that the context reads or gives up.
/// One that fails merely stops guessing, until the context is cut back to before the failure.
class Drafter {
 public:
  /// The drafter's part of a checkpoint.
  struct Saved {
    RecurrentState model;    ///< Of the draft model.
    RecurrentState carried;  ///< What a drafter carries from one step to the next.
  };

  /// For DFlash and prediction heads, this adds what they read to the target's graph. Throws a `UnusableDrafter`.
  Drafter(const Weights& weights, const ModelOptions& options, llama_context* target);

  /// Null for n-gram lookup.
  llama_context* context() const { return context_.get(); }

  /// The target must have decoded these tokens last, and perhaps some more after them.
  void follow(const common_batch& batch);

  /// What may come after `last`, which is about to follow `history` at this position.
  Tokens propose(const Tokens& history, llama_token last, llama_pos position, size_t most);

  /// False if it takes a checkpoint to get there.
  bool cut(llama_pos position);

  Saved save() const;
  bool restore(const Saved& saved);

  /// For a target whose cache was filled behind its back.
  void lose_track() { lost_at_ = 0; }

 private:
  bool knows(llama_token token) const;

  llama_context_ptr context_;
  std::shared_ptr<common_speculative> speculative_;
  std::optional<llama_pos> lost_at_;
};

}  // namespace shardscope::runtime
