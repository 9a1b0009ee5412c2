#pragma once

#include <memory>
#include <optional>

#include "runtime/chat/chat_turn.h"
#include "runtime/sequence/context.h"
#include "runtime/sequence/reply_prefix.h"

struct common_sampler;

namespace shardscope::runtime {

struct Sampling {
  float temperature;
  int top_k;
  float top_p;
  float min_p;
  float repeat_penalty;
  std::optional<uint32_t> seed;
  ReplyPrefix prefix;
};

/// Picks tokens for one reply.
class Sampler {
 public:
  /// In a chat `turn`, tool calls are held to their schemas.
  Sampler(const Model& model, const Sampling& sampling, const ChatTurn* turn);

  /// The token that follows this one of the latest step, by default its last.
  llama_token sample(const Context& context, int index = -1);

 private:
  std::shared_ptr<common_sampler> sampler_;
  ReplyPrefix prefix_;
};

struct Sampled {
  Tokens draft;
  Tokens tokens;  ///< The start of the draft that the model agreed with, and then a token of its own.
};

/// Appends tokens and picks what follows. After a single one, a draft of up to `most_drafted` is checked in the same
/// step. Every token is sampled from the model's own logits, so a draft changes only how many a step gives.
Sampled sample_after(Context& context, Sampler& sampler, const Tokens& pending, Phase phase, size_t most_drafted);

}  // namespace shardscope::runtime
