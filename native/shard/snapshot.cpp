#include "shard/snapshot.h"

#include <unordered_map>

#include "shard/device.h"
#include "shard/program.h"

namespace shardscope::shard {
namespace {

Snapshot::Node outline(const ggml_tensor& tensor) {
  Snapshot::Node node{tensor.name, ggml_op_desc(&tensor), ggml_type_name(tensor.type), Geometry::dense(tensor).extents};
  node.rule = "host";
  return node;
}

/// The scheduler names its copy of another backend's tensor `BACKEND#NAME#NUMBER`, and keeps no other link.
std::optional<std::string> name_of_original(const std::string& name) {
  const size_t first = name.find('#');
  if (first == std::string::npos) return std::nullopt;
  return name.substr(first + 1, name.find('#', first + 1) - first - 1);
}

class Describer {
 public:
  void add_device(const Device& device) {
    const int first = first_members_[&device.memory()] = int(snapshot_.devices.size());
    for (const Member& member : device.setup().members) snapshot_.devices.push_back({member.name});
    device.memory().for_each_buffer([&](const Storage& storage, ggml_backend_buffer_usage usage) {
      const bool is_compute = usage == GGML_BACKEND_BUFFER_USAGE_COMPUTE;
      const bool is_cache = usage == GGML_BACKEND_BUFFER_USAGE_ANY && storage.was_cleared();
      for (const auto& [index, concrete] : storage.buffers()) {
        Snapshot::Member& member = snapshot_.devices[first + index];
        (is_compute ? member.compute_bytes : is_cache ? member.cache_bytes : member.weight_bytes) += concrete->size;
        buffer_ids_[concrete.get()] = int(snapshot_.buffers.size());
        snapshot_.buffers.push_back({first + index,
                                     is_compute ? "compute"
                                     : is_cache ? "cache"
                                                : "weights",
                                     concrete->size});
      }
    });
  }

  void add_program(const Program& program) {
    std::vector<int> ids;
    for (int index = 0; index < program.graph.size(); ++index) {
      const auto known = node_ids_.find(program.graph[index].origin);
      const bool is_known = known != node_ids_.end() && program.graph[index].is_given;
      ids.push_back(is_known ? known->second : add_node(program, index, ids));
    }
    for (const Step& step : program.steps) {
      const auto add = [&](const char* kind, const auto& exchange, bool fallback) {
        const size_t bytes = dense_bytes(program.graph[exchange.node].tensor);
        const auto user = exchange.user == kNoNode ? std::nullopt : std::optional(ids[exchange.user]);
        snapshot_.collectives.push_back({kind, ids[exchange.node], user, bytes, exchange.reason, fallback});
      };
      if (const auto* reduce = std::get_if<AllReduce>(&step)) add("all-reduce", *reduce, false);
      if (const auto* convert = std::get_if<Convert>(&step); convert && convert->gathers)
        add("all-gather", *convert, true);
    }
  }

  Snapshot take() { return std::move(snapshot_); }

 private:
  int add_node(const Program& program, int index, const std::vector<int>& ids) {
    const Node& from = program.graph[index];
    Snapshot::Node node = outline(from.tensor);
    for_each_source(program.graph, index, [&](int /*slot*/, int source) { node.sources.push_back(ids[source]); });
    if (from.root != index) {
      node.view_of = ids[from.root];
      if (from.is_given) node.sources.push_back(ids[from.root]);
    } else if (const auto original = from.is_given ? name_of_original(node.name) : std::nullopt) {
      node.sources.push_back(find_or_add_original(*original, from.tensor));
    }
    if (from.residence.home != Home::host) add_split(program, index, node);
    return node_ids_[from.origin] = append(std::move(node));
  }

  int find_or_add_original(const std::string& name, const ggml_tensor& copy) {
    const auto known = latest_by_name_.find(name);
    if (known != latest_by_name_.end()) return known->second;
    Snapshot::Node original = outline(copy);
    original.name = name;
    return append(std::move(original));
  }

  int append(Snapshot::Node node) {
    const int id = latest_by_name_[node.name] = int(snapshot_.nodes.size());
    snapshot_.nodes.push_back(std::move(node));
    return id;
  }

  void add_split(const Program& program, int index, Snapshot::Node& node) const {
    const Decision& decision = program.decisions[index];
    node.kind = decision.state.kind;
    node.rule = decision.rule;
    Pattern along = decision.state.pattern;
    if (node.kind == State::Kind::split) {
      if (const auto split = find_axis(along, Geometry::dense(program.graph[index].tensor))) {
        node.axis = split->axis.value_or(0);
        along = split->along;
      }
      node.period = along.is_uniform() ? node.shape[0] : along.period();
    }

    for (int device = 0; device < int(program.members.size()); ++device) {
      const ggml_tensor* tensor = decision.is_detached ? nullptr : program.shards[index][device];
      Snapshot::Shard& shard = node.shards.emplace_back(locate(tensor));
      shard.device = first_members_.at(program.memory) + device;
      along.for_each_run(0, node.period, [&](int64_t begin, int64_t end, Owner owner) {
        if (holds(owner, device)) shard.ranges.push_back({begin, end});
      });
    }
  }

  Snapshot::Shard locate(const ggml_tensor* tensor) const {
    Snapshot::Shard shard{};
    if (!tensor) return shard;
    shard.shape = Geometry::dense(*tensor).extents;
    const auto buffer = buffer_ids_.find(tensor->buffer);
    if (buffer == buffer_ids_.end() || ggml_is_empty(tensor)) return shard;
    shard.buffer = buffer->second;
    shard.offset = static_cast<char*>(tensor->data) - static_cast<char*>(ggml_backend_buffer_get_base(tensor->buffer));
    shard.bytes = ggml_nbytes(tensor);
    return shard;
  }

  Snapshot snapshot_;
  std::unordered_map<const Memory*, int> first_members_;
  std::unordered_map<const ggml_backend_buffer*, int> buffer_ids_;
  std::unordered_map<const ggml_tensor*, int> node_ids_;
  std::unordered_map<std::string, int> latest_by_name_;
};

}  // namespace

Snapshot describe(const std::vector<const Device*>& devices, const Programs& programs) {
  Describer describer;
  for (const Device* device : devices) describer.add_device(*device);
  for (const auto& program : programs) describer.add_program(*program);
  return describer.take();
}

}  // namespace shardscope::shard
