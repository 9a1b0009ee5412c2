#include "runtime/chat/placeholders.h"

#include <random>
#include <utility>

#include "common.h"

namespace shardscope::runtime {
namespace {

std::string random_word() {
  std::random_device random;
  std::string word(16, ' ');
  for (char& letter : word) letter = char('a' + random() % 26);
  return word;
}

void append_tokens(Tokens& tokens, const Tokens& more) {
  tokens.insert(tokens.end(), more.begin(), more.end());
}

}  // namespace

Placeholders::Placeholders(const llama_vocab* vocab, std::string template_source)
    : vocab_(vocab), template_source_(std::move(template_source)), secret_(random_word()) {}

std::set<llama_token> Placeholders::spelled_in(const std::string& text) const {
  std::set<llama_token> spelled;
  for (const llama_token token : runtime::tokenize(vocab_, text, Spellings::become_tokens)) {
    if (is_control(token)) spelled.insert(token);
  }
  return spelled;
}

std::string Placeholders::for_text(std::string text) {
  for (const llama_token token : spelled_in(text)) {
    const std::string spelling = llama_vocab_get_text(vocab_, token);
    string_replace_all(text, spelling, add(spelling));
  }
  return text;
}

std::string Placeholders::for_foreign_text(const std::string& text) {
  std::string screened = for_text(text);
  const Tokens tokens = runtime::tokenize(vocab_, screened, Spellings::stay_text);
  for (const llama_token token : std::set(tokens.begin(), tokens.end())) {
    if (!is_marker(token)) continue;
    const std::string spelling = llama_vocab_get_text(vocab_, token);
    string_replace_all(screened, spelling, spelling.front() + for_tokens({}) + spelling.substr(1));
  }
  return screened;
}

std::string Placeholders::for_tokens(Tokens tokens) {
  return add(std::move(tokens));
}

// Cutting text changes its tokens at the cut, except at a control token. So this works on the runs between control
// tokens, and tokenizes a run again only if it holds a placeholder.
Tokens Placeholders::tokenize(const std::string& rendered) const {
  Tokens marked = runtime::tokenize(vocab_, rendered, Spellings::become_tokens);
  if (originals_.empty()) return marked;

  Tokens tokens;
  Tokens run;
  size_t begin = 0;
  const auto end_run = [&](size_t end) {
    const std::string text = rendered.substr(begin, end - begin);
    append_tokens(tokens, text.find(secret_) == std::string::npos ? run : tokenize_plainly(text));
    run.clear();
  };
  for (const llama_token token : marked) {
    const std::string spelling = llama_vocab_get_text(vocab_, token);
    // An unknown character also becomes a control token, whose spelling is not in the text.
    const size_t found = is_control(token) ? rendered.find(spelling, begin) : std::string::npos;
    if (found == std::string::npos) {
      run.push_back(token);
      continue;
    }
    end_run(found);
    tokens.push_back(token);
    begin = found + spelling.size();
  }
  end_run(rendered.size());
  return tokens;
}

bool Placeholders::is_control(llama_token token) const {
  return (llama_vocab_get_attr(vocab_, token) & (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN)) != 0;
}

/// Only a template's markers count. Other added tokens, such as runs of spaces and HTML tags, are ordinary text.
bool Placeholders::is_marker(llama_token token) const {
  if ((llama_vocab_get_attr(vocab_, token) & LLAMA_TOKEN_ATTR_USER_DEFINED) == 0) return false;
  const std::string spelling = llama_vocab_get_text(vocab_, token);
  const bool is_tag = spelling.size() > 2 && (spelling.front() == '<' || spelling.front() == '[');
  return is_tag && (spelling[1] == '|' || template_source_.find(spelling) != std::string::npos);
}

std::string Placeholders::add(Original original) {
  originals_.push_back(std::move(original));
  return secret_ + std::to_string(originals_.size() - 1) + secret_;
}

Tokens Placeholders::tokenize_plainly(const std::string& text) const {
  Tokens tokens;
  std::string plain;
  const auto end_plain = [&] {
    append_tokens(tokens, runtime::tokenize(vocab_, std::exchange(plain, ""), Spellings::stay_text));
  };
  const std::vector<std::string> parts = string_split(text, secret_);
  for (size_t index = 0; index < parts.size(); ++index) {
    const Original part = index % 2 == 0 ? parts[index] : originals_.at(std::stoul(parts[index]));
    if (const auto* words = std::get_if<std::string>(&part)) {
      plain += *words;
    } else {
      end_plain();
      append_tokens(tokens, std::get<Tokens>(part));
    }
  }
  end_plain();
  return tokens;
}

}  // namespace shardscope::runtime
