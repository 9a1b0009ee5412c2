#include "runtime/vocabulary.h"

#include <algorithm>

#include "chat.h"
#include "common.h"
#include "runtime/errors.h"

namespace shardscope::runtime {
namespace {

/// Cutting text changes its tokens at the cut, so only input that spells a control token is tokenized apart.
Tokens tokenize_prompt(const llama_vocab* vocab, const common_chat_prompt& prompt) {
  Tokens tokens;
  std::string trusted;
  const auto append = [&](const Tokens& more) { tokens.insert(tokens.end(), more.begin(), more.end()); };
  for (const common_chat_prompt_part& part : prompt.parts) {
    const Tokens plain = part.is_input ? common_tokenize(vocab, part.text, false, false) : Tokens{};
    if (part.is_input && plain != common_tokenize(vocab, part.text, false, true)) {
      append(common_tokenize(vocab, std::exchange(trusted, ""), false, true));
      append(plain);
    } else {
      trusted += part.text;
    }
  }
  append(common_tokenize(vocab, trusted, false, true));
  return tokens;
}

}  // namespace

Tokens Vocabulary::tokenize(const std::string& text) const {
  require_tokenizer();
  return common_tokenize(vocab_, text, false, false);
}

Tokens Vocabulary::tokenize_chat(const std::vector<Message>& messages) {
  require_tokenizer();
  common_chat_templates_inputs inputs;
  for (const Message& message : messages) {
    common_chat_msg& added = inputs.messages.emplace_back();
    added.role = message.role;
    added.content = message.content;
  }

  common_chat_prompt prompt;
  try {
    if (!templates_) templates_ = common_chat_templates_init(model_, "");
    prompt = common_chat_templates_apply(templates_.get(), inputs).prompt;
  } catch (const std::exception& error) {
    throw Refusal(std::string("The model's chat template failed: ") + error.what() +
                  "\nStart a new chat, or choose another model.");
  }

  Tokens tokens = tokenize_prompt(vocab_, prompt);
  const llama_token first = llama_vocab_bos(vocab_);
  if (llama_vocab_get_add_bos(vocab_) && (tokens.empty() || tokens.front() != first)) {
    tokens.insert(tokens.begin(), first);
  }
  return tokens;
}

std::string Vocabulary::piece(llama_token token, bool show_control) const {
  require_tokenizer();
  return common_token_to_piece(vocab_, token, show_control);
}

const std::vector<std::string>& Vocabulary::pieces() const {
  std::call_once(pieces_are_listed_, [this] {
    for (llama_token token = 0; token < llama_vocab_n_tokens(vocab_); ++token) pieces_.push_back(piece(token, false));
  });
  return pieces_;
}

bool Vocabulary::has_longer_token(const std::string& text) const {
  return std::any_of(pieces().begin(), pieces().end(), [&](const std::string& piece) {
    return piece.size() > text.size() && piece.compare(0, text.size(), text) == 0;
  });
}

void Vocabulary::require_tokenizer() const {
  if (llama_vocab_type(vocab_) == LLAMA_VOCAB_TYPE_NONE) {
    throw Refusal("This model has no tokenizer, so it cannot read text. Choose a chat or code model.");
  }
}

}  // namespace shardscope::runtime
