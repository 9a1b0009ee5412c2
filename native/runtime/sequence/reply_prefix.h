#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/vocabulary.h"

namespace shardscope::runtime {

/// Constrains how a reply begins. The prefix is in bytes, so it may end in the middle of a token.
struct ReplyPrefix {
  std::string start;
  Tokens tokens;                     ///< If there are any, `start` must begin with exactly these tokens.
  std::vector<std::string> avoided;  ///< None of these may follow `start`.
  bool is_optional = false;          ///< The reply is empty if the model prefers other text to `start`.

  bool is_past() const { return start.empty() && avoided.empty(); }

  /// Masks the tokens that do not match. Returns false, and changes nothing, if the model declines an optional prefix.
  bool impose(const std::vector<std::string>& pieces, float* logits) const;

  /// Removes what a sampled token has matched.
  void advance(std::string_view piece);

 private:
  bool is_turned_down(const std::vector<std::string>& pieces, const float* logits) const;

  /// A control token has no piece.
  bool allows(llama_token token, std::string_view piece) const;
};

}  // namespace shardscope::runtime
