#include "shard/rehearsal.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "shard/error.h"
#include "shard/program.h"

namespace shardscope::shard {
namespace {

constexpr int kHost = -1;

int device_of(const ScheduledGraph& scheduled, const ggml_tensor* node) {
  const auto found = scheduled.devices.find(node);
  return found == scheduled.devices.end() ? kHost : found->second;
}

/// Some of a graph's nodes, with the use counts of the whole.
ggml_cgraph subgraph(const ggml_cgraph& graph, std::vector<ggml_tensor*>& nodes) {
  ggml_cgraph part = graph;
  part.nodes = nodes.data();
  part.n_nodes = int(nodes.size());
  part.uid = 0;
  return part;
}

/// The roots that no node computes, each with the device of the first operation that uses it. The scheduler's
/// copies of inputs are among them, though not among the graph's leaves.
std::vector<std::pair<ggml_tensor*, int>> find_leaves(const ScheduledGraph& scheduled) {
  std::vector<std::pair<ggml_tensor*, int>> leaves;
  std::unordered_set<const ggml_tensor*> seen;
  for (const bool views : {false, true}) {
    for (int index = 0; index < scheduled.graph->n_nodes; ++index) {
      const ggml_tensor* node = scheduled.graph->nodes[index];
      if (ggml_op_is_empty(node->op) != views) continue;
      for (ggml_tensor* source : node->src) {
        ggml_tensor* root = root_of(source);
        if (!root || root->op != GGML_OP_NONE || !seen.insert(root).second) continue;
        // A root that is only viewed reaches our devices as a copy, if at all.
        leaves.emplace_back(root, views ? kHost : device_of(scheduled, node));
      }
    }
  }
  return leaves;
}

/// The graph as ggml's allocator takes it. Buffer 0 is the host's.
struct GraphToAllocate {
  explicit GraphToAllocate(const ScheduledGraph& scheduled) : graph(*scheduled.graph) {
    for (int index = 0; index < graph.n_nodes; ++index) {
      nodes.push_back(graph.nodes[index]);
      const auto [first, last] = scheduled.holds.equal_range(graph.nodes[index]);
      for (auto hold = first; hold != last; ++hold) add_user_of(hold->second);
      node_buffers.resize(nodes.size(), device_of(scheduled, graph.nodes[index]) + 1);
    }
    graph.nodes = nodes.data();
    graph.n_nodes = int(nodes.size());
    for (const auto& [leaf, device] : find_leaves(scheduled)) {
      leaves.push_back(leaf);
      leaf_buffers.push_back(device + 1);
    }
    graph.leafs = leaves.data();
    graph.n_leafs = int(leaves.size());
  }

  /// As the scheduler does it: a view without an operation.
  void add_user_of(ggml_tensor* held) {
    ggml_tensor& user = users.emplace_back();
    user.src[0] = held;
    user.view_src = root_of(held);
    nodes.push_back(&user);
  }

  void reserve(ggml_gallocr_t allocator) {
    if (!ggml_gallocr_reserve_n(allocator, &graph, node_buffers.data(), leaf_buffers.data())) {
      throw Error("compute memory could not be laid out");
    }
  }

  ggml_cgraph graph;
  std::deque<ggml_tensor> users;
  std::vector<ggml_tensor*> nodes;
  std::vector<ggml_tensor*> leaves;
  std::vector<int> node_buffers;
  std::vector<int> leaf_buffers;
};

}  // namespace

Graph ScheduledGraph::capture() const {
  std::vector<ggml_tensor*> nodes;
  std::copy_if(graph->nodes, graph->nodes + graph->n_nodes, std::back_inserter(nodes),
               [&](const ggml_tensor* node) { return devices.count(node) != 0; });
  // Before allocation only weights and caches have a buffer. The host's appear only in views that nothing here reads.
  return {subgraph(*graph, nodes), [](const Node& root) {
            return Residence{root.tensor.buffer ? Home::planned : Home::compute, {}};
          }};
}

Rehearsal::Rehearsal(std::vector<Setup> setups) {
  for (Setup& setup : setups) {
    setup.is_dry = true;
    devices_.push_back(std::make_unique<Device>(std::move(setup)));
  }
  allocator_ = make_allocator();
}

ggml_gallocr_ptr Rehearsal::make_allocator() const {
  std::vector<ggml_backend_buffer_type_t> types{ggml_backend_cpu_buffer_type()};
  for (const auto& device : devices_) types.push_back(ggml_backend_dev_buffer_type(device->get()));
  return ggml_gallocr_ptr(ggml_gallocr_new_n(types.data(), int(types.size())));
}

void Rehearsal::set_aside(const ScheduledGraph& scheduled) {
  allocate_planned(scheduled);
  GraphToAllocate(scheduled).reserve(other_allocators_.emplace_back(make_allocator()).get());
}

void Rehearsal::reserve(const ScheduledGraph& scheduled) {
  GraphToAllocate(scheduled).reserve(allocator_.get());
}

Snapshot Rehearsal::run(const ScheduledGraph& scheduled) {
  allocate_planned(scheduled);
  GraphToAllocate allocation(scheduled);
  allocation.reserve(allocator_.get());
  ggml_gallocr_alloc_graph(allocator_.get(), &allocation.graph);

  std::vector<ggml_backend_ptr> backends;
  std::vector<const Device*> described;
  for (const auto& device : devices_) {
    backends.emplace_back(ggml_backend_dev_init(device->get(), nullptr));
    described.push_back(device.get());
  }

  Recording recording;
  const ggml_cgraph& graph = *scheduled.graph;
  // The host's stretches may hold views of our tensors, which only their own device can describe.
  const auto owner_of = [&](int index) {
    const ggml_backend_buffer* buffer = graph.nodes[index]->buffer;
    const auto has_it = [&](const auto& device) { return buffer && buffer->buft == device->memory().type(); };
    const auto owner = std::find_if(devices_.begin(), devices_.end(), has_it);
    return owner == devices_.end() ? kHost : int(owner - devices_.begin());
  };
  for (int index = 0; index < graph.n_nodes;) {
    const int scheduled_device = device_of(scheduled, graph.nodes[index]);
    const auto belongs_to = [&](int node) { return scheduled_device == kHost ? owner_of(node) : scheduled_device; };
    const int device = belongs_to(index);
    std::vector<ggml_tensor*> nodes;
    while (index < graph.n_nodes && device_of(scheduled, graph.nodes[index]) == scheduled_device &&
           belongs_to(index) == device) {
      nodes.push_back(graph.nodes[index++]);
    }
    ggml_cgraph part = subgraph(graph, nodes);
    if (device == kHost) {
      const auto on_host = [](const Node& /*root*/) { return Residence{Home::host, {}}; };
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

void Rehearsal::allocate_planned(const ScheduledGraph& scheduled) {
  struct Batch {
    ggml_backend_buffer_t original;
    int device;
    bool is_cache;
    std::vector<ggml_tensor*> tensors;
  };
  std::vector<Batch> batches;
  for (const auto& [leaf, device] : find_leaves(scheduled)) {
    if (!leaf->buffer) continue;
    if (device == kHost) {
      leaf->data = leaf;  // Never read, but ggml makes no view of a tensor without an address.
      continue;
    }
    if (leaf->buffer->buft == devices_[device]->memory().type()) continue;
    const auto holds_leaf = [buffer = leaf->buffer](const Batch& batch) { return batch.original == buffer; };
    auto batch = std::find_if(batches.begin(), batches.end(), holds_leaf);
    // Adapters have no usage either, but even a dry run loads them.
    const bool is_cache = leaf->buffer->usage == GGML_BACKEND_BUFFER_USAGE_ANY && !leaf->data;
    if (batch == batches.end()) batch = batches.insert(batch, {leaf->buffer, device, is_cache});
    batch->tensors.push_back(leaf);
    leaf->buffer = nullptr;
    leaf->data = nullptr;
  }

  for (Batch& batch : batches) {
    ggml_backend_buffer_type_t type = ggml_backend_dev_buffer_type(devices_[batch.device]->get());
    ggml_backend_buffer_t buffer =
        ggml_backend_buft_alloc_buffer_n(type, batch.tensors.data(), int(batch.tensors.size()));
    if (!buffer) throw Error("the weights and caches could not be laid out");
    buffers_.emplace_back(buffer);
    ggml_backend_buffer_set_usage(buffer, batch.original->usage);
    if (batch.is_cache) ggml_backend_buffer_clear(buffer, 0);
  }
}

}  // namespace shardscope::shard
