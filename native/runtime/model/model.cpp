#include "runtime/model/model.h"

#include <algorithm>

#include "shard/ggml/device.h"

namespace shardscope::runtime {

Model::Model(ModelOptions options, Placement placement, LoadControl& control)
    : options_(std::move(options)),
      weights_(load_weights(options_, open_devices(std::move(placement)), control)),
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

std::vector<ggml_backend_dev_t> Model::open_devices(Placement placement) {
  options_.batch = placement.batch;
  options_.draft = placement.draft;

  std::vector<ggml_backend_dev_t> handles;
  handles.reserve(options_.devices.size());
  for (const DeviceChoice& choice : options_.devices) handles.push_back(choice.device);
  // Use plain llama.cpp if nothing is split. CPU shards and a limit on buffers still need a shard device.
  if (options_.mode != Mode::tensor && options_.max_buffer == SIZE_MAX) {
    if (std::none_of(handles.begin(), handles.end(), shard::is_cpu)) return handles;
    if (handles.size() == 1) return {};
  }

  handles.clear();
  for (shard::Setup& setup : placement.setups) {
    if (options_.mode == Mode::tensor) setup.path = options_.all_reduce;
    handles.push_back(shard_devices_.emplace_back(std::make_unique<shard::Device>(std::move(setup)))->get());
  }
  return handles;
}

}  // namespace shardscope::runtime
