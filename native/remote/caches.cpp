#include "remote/caches.h"

#include <iterator>
#include <string>

#include "ggml-backend-impl.h"
#include "ggml-impl.h"

namespace shardscope::remote {
namespace {

void send_graphs_anew(ggml_backend_t backend) {
  static const auto compute = backend->iface.graph_compute;
  backend->iface.graph_compute = [](ggml_backend_t self, ggml_cgraph* graph) {
    ggml_cgraph nameless = *graph;
    nameless.uid = 0;
    return compute(self, &nameless);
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
    // The parameters are part of the cache's key, and none of these operations uses the last.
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
    if (backend) send_graphs_anew(backend);
    return backend;
  };
  tell_sources_apart(ggml_backend_dev_buffer_type(device));
}

}  // namespace shardscope::remote
