#pragma once

#include <memory>
#include <vector>

#include "runtime/model/loader.h"
#include "runtime/model/vocabulary.h"
#include "runtime/options.h"
#include "shard/executor/recording.h"
#include "shard/inspect/snapshot.h"

namespace shardscope::runtime {

/// A model's weights, loaded on the chosen devices.
class Model {
 public:
  Model(ModelOptions options, LoadControl& control);
  ~Model();

  const ModelOptions& options() const { return options_; }
  const Weights& weights() const { return weights_; }
  llama_model* get() const { return weights_.model.get(); }
  const Vocabulary& vocabulary() const { return vocabulary_; }

  /// Nothing if the step did not run on shard devices.
  std::optional<shard::Snapshot> describe(const shard::Programs& step) const;

 private:
  std::vector<ggml_backend_dev_t> open_devices();

  ModelOptions options_;
  std::vector<std::unique_ptr<shard::Device>> shard_devices_;
  Weights weights_;
  Vocabulary vocabulary_;
};

}  // namespace shardscope::runtime
