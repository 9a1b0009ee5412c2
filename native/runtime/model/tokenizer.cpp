#include "runtime/model/tokenizer.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "common.h"

namespace shardscope::runtime {
namespace {

/// The most that is tokenized at once. Each call compiles the pre-tokenizer's patterns anew.
constexpr size_t kWindowBytes = 32768;

/// A pre-tokenizer's word always ends by the first letter of a later line. A word of this length takes 1.5 MB of stack.
constexpr size_t kLineBytes = 4096;

/// Some pre-tokenizers look ahead from each digit to the number's end. Most group digits in threes, which divide this.
constexpr size_t kNumberDigits = 768;

/// A token is assumed to depend on at most this much text on either side.
constexpr size_t kReachBytes = 256;

constexpr int kSeamTries = 16;

/// Context that is tokenized before a window, so that the tokenizer does not treat the window as the start of a text.
struct Lead {
  std::string text;
  Tokens tokens;
};

/// The boundary between two windows.
struct Seam {
  size_t offset = 0;
  Lead lead;
  size_t overlap = 0;  ///< How many of the earlier window's tokens lie after it.
};

bool is_inside_character(std::string_view text, size_t offset) {
  return offset < text.size() && (uint8_t(text[offset]) & 0xC0U) == 0x80;
}

/// A window ends early in a line or a number that is too long.
size_t window_end(std::string_view text, size_t begin) {
  const size_t limit = std::min(text.size(), begin + kWindowBytes);
  size_t end = begin;
  size_t line_start = begin;
  bool is_after_break = false;
  for (size_t digits = 0; end < limit && end - line_start < kLineBytes && digits < kNumberDigits; ++end) {
    const char byte = text[end];
    const bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    if (is_letter && is_after_break) line_start = end;
    is_after_break = byte == '\n' || (is_after_break && !is_letter);
    digits = byte >= '0' && byte <= '9' ? digits + 1 : 0;
  }
  constexpr int kMostContinuationBytes = 3;
  for (int count = 0; count < kMostContinuationBytes && is_inside_character(text, end); ++count) --end;
  return end;
}

class WindowedText {
 public:
  WindowedText(const llama_vocab* vocab, std::string_view text, Spellings spellings)
      : vocab_(vocab), text_(text), spellings_(spellings), fresh_start_(lead_of("\n")) {
    // SentencePiece puts a space before every text. A line break takes that space, and merges with nothing.
    if (fresh_start_.tokens.size() <= 1) fresh_start_ = {};
  }

  Tokens tokenize() const {
    Tokens tokens;
    for (Seam seam; seam.offset < text_.size();) {
      const size_t end = window_end(text_, seam.offset);
      const Tokens window = tokenize_window(seam, end);
      seam = end == text_.size() ? Seam{end} : find_seam(window, seam.offset, end);
      tokens.insert(tokens.end(), window.begin(), window.end() - std::ptrdiff_t(seam.overlap));
    }
    return tokens;
  }

 private:
  Tokens tokenize_window(const Seam& seam, size_t end) const {
    for (const Lead* lead : {&seam.lead, &fresh_start_}) {
      if (std::optional<Tokens> tokens = tokenize_after(*lead, seam.offset, end)) return *tokens;
    }
    return *tokenize_after({}, seam.offset, end);
  }

  /// Finds a boundary near the window's end. Tokenizing from there, after a short lead, must give the same last tokens.
  Seam find_seam(const Tokens& window, size_t begin, size_t end) const {
    const std::vector<size_t> starts = guess_token_starts(window, begin, end);
    const auto first_before = [&](size_t offset) {
      return std::find_if(starts.begin(), starts.end(), [&](size_t start) { return start + kReachBytes <= offset; });
    };
    auto offset = first_before(end);
    for (int tries = 0; tries < kSeamTries && offset != starts.end(); ++tries, ++offset) {
      const auto from = first_before(*offset);
      if (from == starts.end()) break;
      const Lead lead = lead_of(fresh_start_.text + std::string(text_.substr(*from, *offset - *from)));
      const std::optional<Tokens> rest = tokenize_after(lead, *offset, end);
      if (rest && rest->size() <= window.size() && std::equal(rest->rbegin(), rest->rend(), window.rbegin())) {
        return {*offset, lead, rest->size()};
      }
    }
    return {end, fresh_start_};
  }

  /// Returns the offsets of the window's last tokens, latest first. They are guesses, since a tokenizer may drop or
  /// normalise characters.
  std::vector<size_t> guess_token_starts(const Tokens& window, size_t begin, size_t end) const {
    std::vector<size_t> starts;
    size_t length = 0;
    for (auto token = window.rbegin(); token != window.rend(); ++token) {
      length += common_token_to_piece(vocab_, *token, true).size();
      if (length > std::min(end - begin, kLineBytes) / 2) break;
      if (!is_inside_character(text_, end - length)) starts.push_back(end - length);
    }
    return starts;
  }

  /// Returns nothing if the text changes the lead's own tokens.
  std::optional<Tokens> tokenize_after(const Lead& lead, size_t begin, size_t end) const {
    const Tokens both = tokenize_once(lead.text + std::string(text_.substr(begin, end - begin)));
    const auto [in_lead, rest] = std::mismatch(lead.tokens.begin(), lead.tokens.end(), both.begin(), both.end());
    return in_lead == lead.tokens.end() ? std::optional(Tokens(rest, both.end())) : std::nullopt;
  }

  Lead lead_of(const std::string& text) const { return {text, tokenize_once(text)}; }

  Tokens tokenize_once(const std::string& text) const {
    return common_tokenize(vocab_, text, false, spellings_ == Spellings::become_tokens);
  }

  const llama_vocab* vocab_;
  std::string_view text_;
  Spellings spellings_;
  Lead fresh_start_;  ///< A neutral lead, for text that continues unknown text.
};

}  // namespace

Tokens tokenize(const llama_vocab* vocab, const std::string& text, Spellings spellings) {
  if (window_end(text, 0) < text.size()) return WindowedText(vocab, text, spellings).tokenize();
  return common_tokenize(vocab, text, false, spellings == Spellings::become_tokens);
}

}  // namespace shardscope::runtime
