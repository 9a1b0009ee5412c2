#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/vocabulary.h"

namespace shardscope::runtime {

/// How a reply must begin, in bytes, which need not end where a token does.
struct ReplyPrefix {
  std::string start;
  Tokens tokens;                     ///< If any, `start` begins with just these.
  std::vector<std::string> avoided;  ///< None of these may follow `start`.
  bool is_optional = false;          ///< The reply is empty if the model would rather write other text than `start`.

  bool is_past() const { return start.empty() && avoided.empty(); }

  /// Rules out the tokens that do not go on with it. False, and no change, if the model has turned it down.
  bool impose(const std::vector<std::string>& pieces, float* logits) const;

  /// Leaves what is still to be met after that token.
  void advance(std::string_view piece);

 private:
  bool is_turned_down(const std::vector<std::string>& pieces, const float* logits) const;

  /// A control token has no piece.
  bool allows(llama_token token, std::string_view piece) const;
};

}  // namespace shardscope::runtime
