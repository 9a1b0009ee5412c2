#pragma once

#include <memory>
#include <optional>

#include "runtime/context.h"

struct common_sampler;

namespace shardscope::runtime {

/// Picks tokens for one reply. What is not given is llama.cpp's default.
class Sampler {
 public:
  Sampler(const Model& model, std::optional<float> temperature, std::optional<uint32_t> seed);

  /// The token that follows the context's latest output.
  llama_token sample(const Context& context);

 private:
  std::shared_ptr<common_sampler> sampler_;
};

}  // namespace shardscope::runtime
