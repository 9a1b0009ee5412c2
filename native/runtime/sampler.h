#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/context.h"

struct common_sampler;

namespace shardscope::runtime {

/// Picks tokens for one reply. What is not given is llama.cpp's default.
class Sampler {
 public:
  /// The reply's bytes begin with `start`.
  Sampler(const Model& model, std::optional<float> temperature, std::optional<uint32_t> seed, std::string start = {});

  /// The token that follows the context's latest output.
  llama_token sample(const Context& context);

 private:
  std::shared_ptr<common_sampler> sampler_;
  std::string start_;  ///< What is still to be written of it.
};

}  // namespace shardscope::runtime
