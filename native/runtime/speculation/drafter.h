#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/model/loader.h"
#include "runtime/model/partial_state.h"
#include "runtime/model/vocabulary.h"

struct common_batch;
struct common_speculative;

namespace shardscope::runtime {

/// Proposes drafts for a target context. It must be told of every token that the target appends or removes. After a
/// failure it proposes nothing, until the target is cut back to before the failure.
class Drafter {
 public:
  /// The drafter's part of a checkpoint.
  struct Saved {
    PartialState model;            ///< The draft model's.
    std::vector<uint8_t> carried;  ///< What a drafter carries from one step to the next.
  };

  /// For DFlash and prediction heads, this adds their inputs to the target's graph. Throws `UnusableDrafter`.
  Drafter(const Weights& weights, const ModelOptions& options, llama_context* target);

  /// Null for n-gram lookup.
  llama_context* context() const { return context_.get(); }

  /// Appends tokens of the target's latest step. That step may have had more tokens after them.
  void follow(const common_batch& batch);

  /// Returns a draft of what follows `last`. `last` is about to be appended to `history`, at `position`.
  Tokens propose(const Tokens& history, llama_token last, llama_pos position, size_t most);

  /// Removes the tokens from `position` on. Returns false if that needs a checkpoint.
  bool cut(llama_pos position);

  Saved save() const;
  bool restore(const Saved& saved);

  /// Call this if the target's cache was filled without `follow`.
  void lose_track() { lost_at_ = 0; }
  bool is_lost() const { return lost_at_.has_value(); }

 private:
  bool knows(llama_token token) const;

  llama_context_ptr context_;
  std::shared_ptr<common_speculative> speculative_;
  std::optional<llama_pos> lost_at_;
};

}  // namespace shardscope::runtime
