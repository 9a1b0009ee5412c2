#include "runtime/sequence/speculation.h"

namespace shardscope::runtime {

Sampled sample_after(Context& context, Sampler& sampler, const Tokens& unread, Phase phase, size_t most_drafted) {
  Sampled sampled;
  if (unread.size() == 1) sampled.draft = context.draft(unread.front(), most_drafted);
  if (sampled.draft.empty()) {
    context.decode(unread, 1, phase);
    sampled.tokens = {sampler.sample(context)};
    return sampled;
  }

  Tokens tried = unread;
  tried.insert(tried.end(), sampled.draft.begin(), sampled.draft.end());
  const llama_vocab* vocab = context.model().vocabulary().get();
  context.try_out(tried, [&] {
    for (size_t row = 0;; ++row) {
      const llama_token token = sampled.tokens.emplace_back(sampler.sample(context, int(row)));
      if (row == sampled.draft.size() || token != sampled.draft[row] || llama_vocab_is_eog(vocab, token))
        return row + 1;
    }
  });
  return sampled;
}

}  // namespace shardscope::runtime
