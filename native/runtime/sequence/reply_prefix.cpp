#include "runtime/sequence/reply_prefix.h"

#include <algorithm>
#include <cmath>

namespace shardscope::runtime {
namespace {

/// A penalty for a token that covers only part of `start`. Such a token's probability includes all its continuations,
/// and only about a twentieth of them match `start`. Without it, `(` would beat `(n` thanks to `(len`, and the model
/// would then have to find a word that starts with `n`.
constexpr float kLogChanceOfRest = -3;

/// The model often ends a block with an empty line, but a user who opens a line usually wants to write on it. So an
/// empty line counts for a seventh of its probability.
constexpr float kLogChanceOfEmptyLine = -2;

bool leaves_line_empty(std::string_view piece) {
  const size_t first = piece.find_first_not_of(" \t\r");
  return first != std::string_view::npos && piece[first] == '\n';
}

bool begins_with(std::string_view text, std::string_view part) {
  return text.substr(0, part.size()) == part;
}

}  // namespace

bool ReplyPrefix::impose(const std::vector<std::string>& pieces, float* logits) const {
  if (is_optional && !start.empty() && is_turned_down(pieces, logits)) return false;
  for (llama_token token = 0; token < llama_token(pieces.size()); ++token) {
    const std::string& piece = pieces[token];
    logits[token] += !allows(token, piece) ? -INFINITY : piece.size() < start.size() ? kLogChanceOfRest : 0;
  }
  return true;
}

bool ReplyPrefix::is_turned_down(const std::vector<std::string>& pieces, const float* logits) const {
  float best_allowed = -INFINITY;
  float best_rival = -INFINITY;
  for (llama_token token = 0; token < llama_token(pieces.size()); ++token) {
    if (allows(token, pieces[token])) {
      best_allowed = std::max(best_allowed, logits[token]);
    } else if (!pieces[token].empty()) {  // An end token says nothing about indentation.
      best_rival = std::max(best_rival, logits[token] + (leaves_line_empty(pieces[token]) ? kLogChanceOfEmptyLine : 0));
    }
  }
  return best_rival > best_allowed;
}

bool ReplyPrefix::allows(llama_token token, std::string_view piece) const {
  if (!tokens.empty()) return token == tokens.front();
  if (piece.size() < start.size()) return !piece.empty() && begins_with(start, piece);
  const auto is_written = [&](const std::string& text) { return begins_with(piece.substr(start.size()), text); };
  return begins_with(piece, start) && std::none_of(avoided.begin(), avoided.end(), is_written);
}

void ReplyPrefix::advance(std::string_view piece) {
  const std::string_view beyond = piece.substr(std::min(start.size(), piece.size()));
  start.erase(0, piece.size());
  if (!tokens.empty()) tokens.erase(tokens.begin());
  std::vector<std::string> still_possible;
  for (const std::string& text : avoided) {
    if (text.size() > beyond.size() && begins_with(text, beyond)) still_possible.push_back(text.substr(beyond.size()));
  }
  avoided = std::move(still_possible);
}

}  // namespace shardscope::runtime
