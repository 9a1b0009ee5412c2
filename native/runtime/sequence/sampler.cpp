#include "runtime/sequence/sampler.h"

#include <cmath>

#include "runtime/errors.h"
#include "sampling.h"

namespace shardscope::runtime {

Sampler::Sampler(const Model& model, const Sampling& sampling, const ChatTurn* turn) : prefix_(sampling.prefix) {
  if (llama_vocab_eos(model.vocabulary().get()) == LLAMA_TOKEN_NULL) prefix_.is_optional = false;
  common_params_sampling params;
  params.temp = sampling.temperature;
  params.top_k = sampling.top_k;
  params.top_p = sampling.top_p;
  params.min_p = sampling.min_p;
  params.penalty_repeat = sampling.repeat_penalty;
  params.seed = sampling.seed.value_or(params.seed);
  if (turn) turn->constrain(model.vocabulary().get(), params);
  try {
    sampler_.reset(common_sampler_init(model.get(), params), common_sampler_free);
  } catch (const std::exception& error) {
    throw Refusal(std::string("Sampling cannot start: ") + error.what() +
                  ". Check its settings and the tools' schemas.");
  }
}

llama_token Sampler::sample(const Context& context, int index) {
  const Vocabulary& vocabulary = context.model().vocabulary();
  if (!prefix_.is_past() && !prefix_.impose(vocabulary.pieces(), llama_get_logits_ith(context.get(), index))) {
    return llama_vocab_eos(vocabulary.get());
  }
  const llama_token token = common_sampler_sample(sampler_.get(), context.get(), index);
  // An overflow anywhere in the model spreads to every logit.
  const float logit = llama_get_logits_ith(context.get(), index)[token];
  if (std::isnan(logit) || logit == INFINITY) {
    throw Refusal(
        "The model's logits are not numbers, which comes from an overflow or a damaged file. "
        "Try another quantisation of it or an f32 cache, or download it again.");
  }
  common_sampler_accept(sampler_.get(), token, true);
  if (!prefix_.is_past()) prefix_.advance(vocabulary.pieces()[token]);
  return token;
}

Sampled sample_after(Context& context, Sampler& sampler, const Tokens& pending, Phase phase, size_t most_drafted) {
  Sampled sampled;
  if (pending.size() == 1) sampled.draft = context.draft(pending.front(), most_drafted);
  if (sampled.draft.empty()) {
    context.process(pending, 1, phase);
    sampled.tokens = {sampler.sample(context)};
    return sampled;
  }

  Tokens checked = pending;
  checked.insert(checked.end(), sampled.draft.begin(), sampled.draft.end());
  const llama_vocab* vocab = context.model().vocabulary().get();
  context.check_draft(checked, [&] {
    for (size_t row = 0;; ++row) {
      const llama_token token = sampled.tokens.emplace_back(sampler.sample(context, int(row)));
      if (row == sampled.draft.size() || token != sampled.draft[row] || llama_vocab_is_eog(vocab, token))
        return row + 1;
    }
  });
  return sampled;
}

}  // namespace shardscope::runtime
