#include "runtime/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sampling.h"

namespace shardscope::runtime {
namespace {

/// Leaves the tokens that write a part of `start`, or all of it and more.
void forbid_other_starts(const std::string& start, const std::vector<std::string>& pieces, float* logits) {
  for (size_t token = 0; token < pieces.size(); ++token) {
    const size_t shared = std::min(start.size(), pieces[token].size());
    if (shared == 0 || pieces[token].compare(0, shared, start, 0, shared) != 0) logits[token] = -INFINITY;
  }
}

}  // namespace

Sampler::Sampler(const Model& model, std::optional<float> temperature, std::optional<uint32_t> seed, std::string start)
    : start_(std::move(start)) {
  common_params_sampling params;
  params.temp = temperature.value_or(params.temp);
  params.seed = seed.value_or(params.seed);
  sampler_.reset(common_sampler_init(model.get(), params), common_sampler_free);
}

llama_token Sampler::sample(const Context& context) {
  const Vocabulary& vocabulary = context.model().vocabulary();
  if (!start_.empty()) forbid_other_starts(start_, vocabulary.pieces(), llama_get_logits_ith(context.get(), -1));
  const llama_token token = common_sampler_sample(sampler_.get(), context.get(), -1);
  common_sampler_accept(sampler_.get(), token, true);
  if (!start_.empty()) start_.erase(0, vocabulary.pieces()[token].size());
  return token;
}

}  // namespace shardscope::runtime
