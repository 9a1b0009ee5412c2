#include "runtime/devices/strided_inputs.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "ggml-backend-impl.h"
#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/memory/repacking.h"
#include "shard/split/layout.h"

namespace shardscope::runtime {
namespace {

decltype(ggml_backend_i::graph_compute) compute_as_given = nullptr;

bool is_repacked(const ggml_tensor& matrix) {
  static const auto types = shard::repacking_types(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU));
  return matrix.buffer && std::find(types.begin(), types.end(), matrix.buffer->buft) != types.end();
}

bool needs_dense_input(const ggml_tensor* node) {
  return node->op == GGML_OP_MUL_MAT && !ggml_is_empty(node) && !ggml_is_contiguous(node->src[1]) &&
         is_repacked(*node->src[0]);
}

/// The node that copies a product's input to the start of `scratch`.
ggml_tensor dense_copy_of_input(const ggml_tensor& product, ggml_backend_buffer_t scratch) {
  ggml_tensor copy{product.src[1]->type, scratch};
  shard::dense_layout(*product.src[1], shard::Pattern(), 0).apply_to(copy);
  copy.op = GGML_OP_CONT;
  copy.flags = product.flags & GGML_TENSOR_FLAG_COMPUTE;
  copy.src[0] = product.src[1];
  copy.data = ggml_backend_buffer_get_base(scratch);
  return copy;
}

/// The graph itself stays as it is, since llama.cpp runs it again.
ggml_status compute_with_dense_inputs(ggml_backend_t backend, ggml_cgraph* graph) {
  const std::vector<ggml_tensor*> given(graph->nodes, graph->nodes + graph->n_nodes);
  size_t largest = 0;
  for (const ggml_tensor* node : given) {
    if (needs_dense_input(node)) largest = std::max(largest, shard::dense_bytes(*node->src[1]));
  }
  if (largest == 0) return compute_as_given(backend, graph);
  const ggml_backend_buffer_ptr scratch(ggml_backend_alloc_buffer(backend, largest));
  if (!scratch) return GGML_STATUS_ALLOC_FAILED;

  std::deque<ggml_tensor> added;
  std::vector<ggml_tensor*> nodes;
  for (ggml_tensor* node : given) {
    if (needs_dense_input(node)) {
      nodes.push_back(&added.emplace_back(dense_copy_of_input(*node, scratch.get())));
      node = &added.emplace_back(*node);
      node->src[1] = nodes.back();
    }
    nodes.push_back(node);
  }
  ggml_cgraph mended = *graph;
  mended.nodes = nodes.data();
  mended.n_nodes = int(nodes.size());
  return compute_as_given(backend, &mended);
}

}  // namespace

void copy_strided_inputs_of_repacked_matrices() {
  ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  static const auto start_as_given = cpu->iface.init_backend;
  compute_as_given = ggml_backend_ptr(start_as_given(cpu, nullptr))->iface.graph_compute;
  cpu->iface.init_backend = [](ggml_backend_dev_t self, const char* params) {
    ggml_backend_t backend = start_as_given(self, params);
    if (backend) backend->iface.graph_compute = compute_with_dense_inputs;
    return backend;
  };
}

}  // namespace shardscope::runtime
