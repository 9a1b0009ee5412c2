#include "runtime/sampler.h"

#include "sampling.h"

namespace shardscope::runtime {

Sampler::Sampler(const Model& model, std::optional<float> temperature, std::optional<uint32_t> seed) {
  common_params_sampling params;
  params.temp = temperature.value_or(params.temp);
  params.seed = seed.value_or(params.seed);
  sampler_.reset(common_sampler_init(model.get(), params), common_sampler_free);
}

llama_token Sampler::sample(const Context& context) {
  const llama_token token = common_sampler_sample(sampler_.get(), context.get(), -1);
  common_sampler_accept(sampler_.get(), token, true);
  return token;
}

}  // namespace shardscope::runtime
