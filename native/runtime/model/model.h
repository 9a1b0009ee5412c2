#pragma once

#include <memory>
#include <vector>

#include "runtime/model/loader.h"
#include "runtime/model/vocabulary.h"
#include "runtime/options.h"
#include "shard/devices/setup.h"
#include "shard/executor/recording.h"
#include "shard/inspect/snapshot.h"
#include "shard/split/plan.h"

namespace shardscope::runtime {

/// What a dry run settles before a load.
struct LoadPlan {
  std::vector<shard::Setup> setups;  ///< A shard device for each stage.
  std::vector<shard::Plan> plans;    ///< The ones that they follow. A stage that does not split has an empty one.
  uint32_t batch;  ///< As in the options, or smaller if a step of that size would exceed the max buffer size.
  Draft draft;     ///< As in the options, checked against the model. The plans cover the drafter's weights too.
};

/// A model's weights, loaded on the chosen devices.
class Model {
 public:
  /// `plan` is what `plan_load` returns for these options.
  Model(ModelOptions options, LoadPlan plan, LoadControl& control);
  ~Model();

  const ModelOptions& options() const { return options_; }
  const Weights& weights() const { return weights_; }
  llama_model* get() const { return weights_.model.get(); }
  const Vocabulary& vocabulary() const { return vocabulary_; }

  /// Returns nothing if the step did not run on shard devices.
  std::optional<shard::Snapshot> describe(const shard::Programs& step) const;

 private:
  std::vector<ggml_backend_dev_t> open_devices(LoadPlan plan);

  ModelOptions options_;
  std::vector<std::unique_ptr<shard::Device>> shard_devices_;
  Weights weights_;
  Vocabulary vocabulary_;
};

}  // namespace shardscope::runtime
