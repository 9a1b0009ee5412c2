#include "remote/caches.h"

#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "ggml-backend-impl.h"
#include "ggml-impl.h"
#include "remote/kept_graphs.h"

namespace shardscope::remote {
namespace {

struct AliasesOfDevice {
  std::mutex mutex;
  GraphAliases aliases;
};

std::mutex aliases_mutex;
std::map<ggml_backend_dev_t, std::shared_ptr<AliasesOfDevice>> aliases_by_device;

std::shared_ptr<AliasesOfDevice> aliases_of(ggml_backend_dev_t device) {
  const std::lock_guard lock(aliases_mutex);
  std::shared_ptr<AliasesOfDevice>& own = aliases_by_device[device];
  return own ? own : own = std::make_shared<AliasesOfDevice>();
}

void send_graphs_by_alias(ggml_backend_t backend) {
  static const auto compute = backend->iface.graph_compute;
  backend->iface.graph_compute = [](ggml_backend_t self, ggml_cgraph* graph) {
    const std::shared_ptr<AliasesOfDevice> own = aliases_of(self->device);
    // The lock lasts until the graph is queued, so that no other graph takes its slot first.
    const std::lock_guard lock(own->mutex);
    ggml_cgraph renamed = *graph;
    if (graph->uid != 0) renamed.uid = own->aliases.alias_of(graph->uid, graph->n_nodes);
    return compute(self, &renamed);
  };
}

size_t hash_of_sources(const ggml_tensor& tensor) {
  std::string text;
  for (const ggml_tensor* source : tensor.src) {
    if (!source) continue;
    text += ggml_type_name(source->type);
    for (const int64_t length : source->ne) text += " " + std::to_string(length);
  }
  return std::hash<std::string>()(text);
}

void tell_sources_apart(ggml_backend_buffer_type_t type) {
  static const auto size_of = type->iface.get_alloc_size;
  type->iface.get_alloc_size = [](ggml_backend_buffer_type_t self, const ggml_tensor* tensor) {
    if (!ggml_op_alloc_size_may_expand(tensor->op)) return size_of(self, tensor);
    // The cache's key includes the parameters. None of these operations uses the last parameter, so it can hold a hash.
    ggml_tensor marked = *tensor;
    *std::rbegin(marked.op_params) = int32_t(hash_of_sources(*tensor));
    return size_of(self, &marked);
  };
}

}  // namespace

void make_caches_safe(ggml_backend_dev_t device) {
  static const auto start = device->iface.init_backend;
  device->iface.init_backend = [](ggml_backend_dev_t self, const char* params) {
    ggml_backend_t backend = start(self, params);
    if (backend) send_graphs_by_alias(backend);
    return backend;
  };
  tell_sources_apart(ggml_backend_dev_buffer_type(device));
}

void forget_graphs(ggml_backend_dev_t device) {
  const std::lock_guard lock(aliases_mutex);
  aliases_by_device.erase(device);
}

}  // namespace shardscope::remote
