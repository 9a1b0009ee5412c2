#pragma once

#include <string>

#include "runtime/loader.h"
#include "runtime/options.h"
#include "runtime/vocabulary.h"

namespace shardscope::runtime {

/// A model's weights, loaded on the chosen devices.
class Model {
 public:
  Model(ModelOptions options, LoadControl& control);

  const ModelOptions& options() const { return options_; }
  const Weights& weights() const { return weights_; }
  llama_model* get() const { return weights_.model.get(); }
  Vocabulary& vocabulary() { return vocabulary_; }

 private:
  ModelOptions options_;
  Weights weights_;
  Vocabulary vocabulary_;
};

}  // namespace shardscope::runtime
