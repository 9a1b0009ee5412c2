#include "runtime/model/model.h"

#include "shard/ggml/device.h"

namespace shardscope::runtime {

Model::Model(ModelOptions options, LoadPlan plan, LoadControl& control)
    : options_(std::move(options)),
      weights_(load_weights(options_, open_devices(std::move(plan)), control)),
      vocabulary_(get()) {
  if (!weights_.drafter_failure.empty()) options_.draft = Draft::off(weights_.drafter_failure);
}

Model::~Model() = default;

std::optional<shard::Snapshot> Model::describe(const shard::Programs& step) const {
  if (step.empty()) return std::nullopt;
  std::vector<const shard::Device*> devices;
  devices.reserve(shard_devices_.size());
  for (const auto& device : shard_devices_) devices.push_back(device.get());
  return shard::describe(devices, step);
}

std::vector<ggml_backend_dev_t> Model::open_devices(LoadPlan plan) {
  options_.batch = plan.batch;
  options_.draft = plan.draft;

  std::vector<ggml_backend_dev_t> handles;
  for (size_t index = 0; index < options_.stages.size(); ++index) {
    const Stage& stage = options_.stages[index];
    if (!options_.uses_plain_devices()) {
      plan.setups[index].path = stage.all_reduce;
      auto device = std::make_unique<shard::Device>(std::move(plan.setups[index]));
      handles.push_back(shard_devices_.emplace_back(std::move(device))->get());
    } else if (!options_.has_cpu_device()) {
      handles.push_back(stage.devices.front().device);
    }
  }
  return handles;
}

}  // namespace shardscope::runtime
