#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "runtime/model/vocabulary.h"

namespace shardscope::runtime {

/// Carries through a chat template what must not be taken for the template's own text: images, and the spellings of
/// control tokens in users' text. llama.cpp marks which parts of a prompt came from users, but filters such as
/// `tojson` drop the mark. So each goes in as a word that nobody can guess, and is put back afterwards.
class Placeholders {
 public:
  Placeholders(const llama_vocab* vocab, std::string template_source);

  /// The control tokens that the text spells.
  std::set<llama_token> spelled_in(const std::string& text) const;

  /// The text, with a stand-in wherever it spells a control token.
  std::string for_text(std::string text);

  /// For what the model did not write itself. Some files type their template's markers as ordinary added tokens,
  /// which any text that spells them gives. So this also cuts those spellings in two.
  std::string for_foreign_text(const std::string& text);

  std::string for_tokens(Tokens tokens);

  /// Only the template's own text gives control tokens.
  Tokens tokenize(const std::string& rendered) const;

 private:
  using Original = std::variant<std::string, Tokens>;

  bool is_control(llama_token token) const;
  bool is_marker(llama_token token) const;
  std::string add(Original original);
  Tokens tokenize_plainly(const std::string& text) const;

  const llama_vocab* vocab_;
  std::string template_source_;
  std::string secret_;  ///< A stand-in is an index into `originals_`, with this on both sides.
  std::vector<Original> originals_;
};

}  // namespace shardscope::runtime
