#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "runtime/model/vocabulary.h"

namespace shardscope::runtime {

/// Carries images, and control tokens' spellings in users' text, safely through a chat template.
///
/// llama.cpp marks the parts of a prompt that came from users, but filters such as `tojson` drop the mark. So each item
/// enters the template as a word that nobody can guess, and is restored afterwards.
class Placeholders {
 public:
  Placeholders(const llama_vocab* vocab, std::string template_source);

  /// The control tokens that the text spells.
  std::set<llama_token> spelled_in(const std::string& text) const;

  /// Returns the text with a placeholder for each control token that it spells.
  std::string for_text(std::string text);

  /// Like `for_text`, for text that the model did not write. Some files declare their template's markers as ordinary
  /// added tokens, which any text can produce. So this also breaks each marker's spelling in two.
  std::string for_foreign_text(const std::string& text);

  std::string for_tokens(Tokens tokens);

  /// Tokenizes a rendered prompt, and restores the originals. Only the template's own text yields control tokens.
  Tokens tokenize(const std::string& rendered) const;

 private:
  using Original = std::variant<std::string, Tokens>;

  bool is_control(llama_token token) const;
  bool is_marker(llama_token token) const;
  std::string add(Original original);
  Tokens tokenize_plainly(const std::string& text) const;

  const llama_vocab* vocab_;
  std::string template_source_;
  std::string secret_;  ///< A placeholder is an index into `originals_`, with this on both sides.
  std::vector<Original> originals_;
};

}  // namespace shardscope::runtime
