#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "llama.h"

struct common_chat_templates;

namespace shardscope::runtime {

using Tokens = std::vector<llama_token>;

struct Message {
  std::string role;
  std::string content;
};

/// Text to tokens and back. Users' text never becomes a control token.
class Vocabulary {
 public:
  explicit Vocabulary(const llama_model* model) : model_(model), vocab_(llama_model_get_vocab(model)) {}

  const llama_vocab* get() const { return vocab_; }

  Tokens tokenize(const std::string& text) const;

  /// The model's own template over these messages, ready for the assistant's turn.
  Tokens tokenize_chat(const std::vector<Message>& messages);

  /// May be part of a character. Control tokens give nothing unless `show_control` is set.
  std::string piece(llama_token token, bool show_control) const;

  /// Every token's piece, by token. Those of control tokens are empty.
  const std::vector<std::string>& pieces() const;

  /// Whether some token begins with this text and goes on.
  bool has_longer_token(const std::string& text) const;

 private:
  void require_tokenizer() const;

  const llama_model* model_;
  const llama_vocab* vocab_;
  std::shared_ptr<common_chat_templates> templates_;  ///< Parsed at first use: completion needs none.
  mutable std::once_flag pieces_are_listed_;
  mutable std::vector<std::string> pieces_;
};

}  // namespace shardscope::runtime
