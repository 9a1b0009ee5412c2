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

/// What goes on which device. A dry run decides it.
struct Placement {
  /// Tensor mode has one shard device, with all members. The other modes have one per member.
  std::vector<shard::Setup> setups;
  shard::Plan plan;  ///< The one that the setup follows, in tensor mode.
  uint32_t batch;    ///< As in the options, or smaller if a step of that size would exceed the max buffer size.
  Draft draft;       ///< As in the options, checked against the model. The plan covers the drafter's weights too.
};

/// A model's weights, loaded on the chosen devices.
class Model {
 public:
  /// `placement` is what `plan_placement` returns for these options.
  Model(ModelOptions options, Placement placement, LoadControl& control);
  ~Model();

  const ModelOptions& options() const { return options_; }
  const Weights& weights() const { return weights_; }
  llama_model* get() const { return weights_.model.get(); }
  const Vocabulary& vocabulary() const { return vocabulary_; }

  /// Returns nothing if the step did not run on shard devices.
  std::optional<shard::Snapshot> describe(const shard::Programs& step) const;

 private:
  std::vector<ggml_backend_dev_t> open_devices(Placement placement);

  ModelOptions options_;
  std::vector<std::unique_ptr<shard::Device>> shard_devices_;
  Weights weights_;
  Vocabulary vocabulary_;
};

}  // namespace shardscope::runtime
