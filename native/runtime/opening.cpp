#include "runtime/opening.h"

#include <algorithm>

namespace shardscope::runtime {
namespace {

bool begins_with(std::string_view text, std::string_view part) {
  return text.substr(0, part.size()) == part;
}

}  // namespace

bool Opening::allows(std::string_view piece) const {
  if (piece.size() <= start.size()) return piece.empty() ? start.empty() : begins_with(start, piece);
  const auto is_written = [&](const std::string& text) { return begins_with(piece.substr(start.size()), text); };
  return begins_with(piece, start) && std::none_of(avoided.begin(), avoided.end(), is_written);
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
