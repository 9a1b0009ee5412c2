#include "runtime/opening.h"

#include <algorithm>
#include <cmath>

namespace shardscope::runtime {
namespace {

/// A token that covers only a part of `start` is likely for all that may follow it, and about a twentieth of that goes
/// on as `start` does. Unbiased, `(` would beat `(n` for its `(len`, and then have to find a word with `n`.
constexpr float kLogChanceOfRest = -3;

bool begins_with(std::string_view text, std::string_view part) {
  return text.substr(0, part.size()) == part;
}

}  // namespace

float Opening::bias(std::string_view piece) const {
  if (piece.size() < start.size()) return !piece.empty() && begins_with(start, piece) ? kLogChanceOfRest : -INFINITY;
  const auto is_written = [&](const std::string& text) { return begins_with(piece.substr(start.size()), text); };
  return begins_with(piece, start) && std::none_of(avoided.begin(), avoided.end(), is_written) ? 0 : -INFINITY;
}

void Opening::advance(std::string_view piece) {
  const std::string_view beyond = piece.substr(std::min(start.size(), piece.size()));
  start.erase(0, piece.size());
  std::vector<std::string> still_possible;
  for (const std::string& text : avoided) {
    if (text.size() > beyond.size() && begins_with(text, beyond)) still_possible.push_back(text.substr(beyond.size()));
  }
  avoided = std::move(still_possible);
}

}  // namespace shardscope::runtime
