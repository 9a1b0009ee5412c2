#include "shard/inspect/dry_step.h"

#include <algorithm>
#include <string_view>

#include "shard/compile/program.h"
#include "shard/error.h"
#include "shard/ggml/allocation.h"

namespace shardscope::shard {
namespace {

constexpr int kHost = ScheduledGraph::kHost;

/// llama.cpp marks its cache of experts as weights, for its scheduler's sake.
bool caches_experts(const ggml_tensor& leaf) {
  return std::string_view(leaf.name).rfind("moe_cache.", 0) == 0;
}

}  // namespace

DryStep::DryStep(std::vector<Setup> setups) {
  for (Setup& setup : setups) {
    setup.is_dry = true;
    devices_.push_back(std::make_unique<Device>(std::move(setup)));
  }
  allocator_ = make_allocator();
}

ggml_gallocr_ptr DryStep::make_allocator() const {
  std::vector<ggml_backend_buffer_type_t> types{ggml_backend_cpu_buffer_type()};
  for (const auto& device : devices_) types.push_back(ggml_backend_dev_buffer_type(device->get()));
  return ggml_gallocr_ptr(ggml_gallocr_new_n(types.data(), int(types.size())));
}

void DryStep::set_aside(const ScheduledGraph& scheduled) {
  allocate_planned(scheduled);
  Allocation(scheduled).reserve(other_allocators_.emplace_back(make_allocator()).get());
}

void DryStep::reserve(const ScheduledGraph& scheduled) {
  Allocation(scheduled).reserve(allocator_.get());
}

Snapshot DryStep::run(const ScheduledGraph& scheduled) {
  allocate_planned(scheduled);
  Allocation(scheduled).allocate(allocator_.get());

  std::vector<ggml_backend_ptr> backends;
  std::vector<const Device*> described;
  for (const auto& device : devices_) {
    backends.emplace_back(ggml_backend_dev_init(device->get(), nullptr));
    described.push_back(device.get());
  }

  Recording recording;
  const ggml_cgraph& graph = *scheduled.graph;
  // The host's parts of the graph may hold views of our tensors. Only the tensor's own device can describe those.
  const auto device_holding = [&](int index) {
    const ggml_backend_buffer* buffer = graph.nodes[index]->buffer;
    const auto has_it = [&](const auto& device) { return buffer && buffer->buft == device->memory().type(); };
    const auto holder = std::find_if(devices_.begin(), devices_.end(), has_it);
    return holder == devices_.end() ? kHost : int(holder - devices_.begin());
  };
  for (int index = 0; index < graph.n_nodes;) {
    const int scheduled_device = scheduled.device_of(graph.nodes[index]);
    const auto belongs_to = [&](int node) {
      return scheduled_device == kHost ? device_holding(node) : scheduled_device;
    };
    const int device = belongs_to(index);
    std::vector<ggml_tensor*> nodes;
    while (index < graph.n_nodes && scheduled.device_of(graph.nodes[index]) == scheduled_device &&
           belongs_to(index) == device) {
      nodes.push_back(graph.nodes[index++]);
    }
    ggml_cgraph part = scheduled.subgraph(nodes);
    if (device == kHost) {
      const auto on_host = [](const Node& /*root*/) { return Location{MemoryKind::host, {}}; };
      recording.programs.push_back(std::make_shared<Program>(Graph(part, on_host)));
    } else if (ggml_backend_graph_compute(backends[device].get(), &part) != GGML_STATUS_SUCCESS) {
      if (!recording.failed_node) throw Error("the graph could not be lowered");
      break;
    }
  }
  Snapshot snapshot = describe(described, recording.programs);
  if (recording.failed_node) snapshot.fail("the graph could not be lowered", recording.failed_node);
  return snapshot;
}

void DryStep::allocate_planned(const ScheduledGraph& scheduled) {
  struct TensorGroup {
    ggml_backend_buffer_t original;
    int device;
    bool is_cache;
    std::vector<ggml_tensor*> tensors;
  };
  std::vector<TensorGroup> groups;
  for (const auto& [leaf, device] : scheduled.leaves()) {
    if (!leaf->buffer) continue;
    if (device == kHost) {
      leaf->data = leaf;  // Never read, but ggml makes no view of a tensor without an address.
      continue;
    }
    if (leaf->buffer->buft == devices_[device]->memory().type()) continue;
    const auto holds_leaf = [buffer = leaf->buffer](const TensorGroup& group) { return group.original == buffer; };
    auto group = std::find_if(groups.begin(), groups.end(), holds_leaf);
    // Adapters have no usage either. They differ from caches in that even a dry run loads their data.
    const bool is_cache =
        (leaf->buffer->usage == GGML_BACKEND_BUFFER_USAGE_ANY && !leaf->data) || caches_experts(*leaf);
    if (group == groups.end()) group = groups.insert(group, {leaf->buffer, device, is_cache});
    group->tensors.push_back(leaf);
    leaf->buffer = nullptr;
    leaf->data = nullptr;
  }

  for (TensorGroup& group : groups) {
    ggml_backend_buffer_type_t type = ggml_backend_dev_buffer_type(devices_[group.device]->get());
    ggml_backend_buffer_t buffer =
        ggml_backend_buft_alloc_buffer_n(type, group.tensors.data(), int(group.tensors.size()));
    if (!buffer) throw Error("the weights and caches could not be laid out");
    buffers_.emplace_back(buffer);
    ggml_backend_buffer_set_usage(buffer, group.is_cache ? GGML_BACKEND_BUFFER_USAGE_ANY : group.original->usage);
    if (group.is_cache) ggml_backend_buffer_clear(buffer, 0);
  }
}

}  // namespace shardscope::shard
