#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shardscope::runtime {

/// How a reply must begin, in bytes, which need not end where a token does.
struct Opening {
  std::string start;
  std::vector<std::string> avoided;  ///< None of these may follow `start`.

  bool is_past() const { return start.empty() && avoided.empty(); }

  /// What to add to the logit of a token with this text, which is empty for a control token. -∞ rules it out.
  float bias(std::string_view piece) const;

  /// Leaves what is still to be met after that token.
  void advance(std::string_view piece);
};

}  // namespace shardscope::runtime
