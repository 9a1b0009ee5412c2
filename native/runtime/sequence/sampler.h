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
  /// If there is a chat `turn`, tool calls must follow their schemas.
  Sampler(const Model& model, const Sampling& sampling, const ChatTurn* turn);

  /// Samples from the logits at `index` in the latest step, by default the last.
  llama_token sample(const Context& context, int index = -1);

 private:
  std::shared_ptr<common_sampler> sampler_;
  ReplyPrefix prefix_;
};

struct Sampled {
  Tokens draft;
  Tokens tokens;  ///< The accepted start of the draft, and then one token of the model's own.
};

/// Appends the pending tokens, and samples what follows. If only one token is pending, the same step also checks a
/// draft of up to `most_drafted` tokens. Every token is sampled from the model's own logits, so a draft changes only
/// how many tokens a step yields.
Sampled sample_after(Context& context, Sampler& sampler, const Tokens& pending, Phase phase, size_t most_drafted);

}  // namespace shardscope::runtime
