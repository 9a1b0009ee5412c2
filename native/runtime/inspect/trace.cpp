#include "runtime/inspect/trace.h"

#include <algorithm>
#include <cstring>

#include "ggml-cpp.h"
#include "shard/executor/recording.h"
#include "shard/inspect/audit.h"
#include "shard/memory/floats.h"
#include "shard/memory/memory.h"
#include "shard/split/layout.h"
#include "shard/split/plan.h"

namespace shardscope::runtime {
namespace {

bool is_computed(const ggml_tensor& node) {
  return !ggml_op_is_empty(node.op) && !ggml_is_empty(&node) && (node.flags & GGML_TENSOR_FLAG_COMPUTE) != 0;
}

/// A write into a cache has the whole cache as its value. The nodes that read it will show any fault.
bool has_own_value(const ggml_tensor& node) {
  return !node.view_src;
}

std::string key_of(const ggml_tensor& node) {
  return shard::Plan::key_of(node) + " " + ggml_op_desc(&node);
}

/// Counts the earlier nodes with this name and operation. The node has just run. Several nodes can share a name, such
/// as a product, its bias and its rotation.
int count_namesakes(const ggml_tensor& node) {
  int count = 0;
  for (const auto& program : shard::Recording::current()->programs) {
    for (const shard::Node& other : program->graph) {
      count += other.runs && other.tensor.op == node.op && std::strcmp(other.tensor.name, node.name) == 0 ? 1 : 0;
    }
  }
  return std::max(0, count - 1);
}

template <typename Visit>
void for_each_weight(const ggml_tensor& node, Visit visit) {
  for (const ggml_tensor* source : node.src) {
    const ggml_tensor* root = shard::root_of(source);
    if (root && root->buffer && root->buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS) visit(*root);
  }
}

}  // namespace

ContextShape Trace::recorder() {
  ContextShape shape;
  shape.observer_data = this;
  shape.observer = [](ggml_tensor* node, bool is_asking, void* trace) {
    if (!is_asking) static_cast<Trace*>(trace)->record(*node);
    return !is_asking || is_computed(*node);
  };
  return shape;
}

ContextShape Trace::comparer(std::optional<double> tolerance) {
  tolerance_ = tolerance;
  ContextShape shape;
  shape.observer_data = this;
  shape.observer = [](ggml_tensor* node, bool is_asking, void* data) {
    auto& trace = *static_cast<Trace*>(data);
    if (is_asking) return is_computed(*node) && !trace.first_difference_;
    trace.compare_weights(*node);
    if (!trace.first_difference_) trace.compare_value(*node);
    return true;
  };
  return shape;
}

void Trace::record(const ggml_tensor& node) {
  for_each_weight(node, [&](const ggml_tensor& weight) { unchecked_weights_[shard::Plan::key_of(weight)] = &weight; });
  for (const ggml_tensor* source : node.src) has_quantized_tensor_ |= source && ggml_is_quantized(source->type);
  if (has_own_value(node)) values_[key_of(node)].push_back(shard::read_floats(node));
}

void Trace::compare_weights(const ggml_tensor& node) {
  for_each_weight(node, [&](const ggml_tensor& weight) {
    if (first_difference_ || !shard::is_sharded(weight)) return;
    const auto original = unchecked_weights_.extract(shard::Plan::key_of(weight));
    if (original.empty()) return;
    if (const auto deviation = shard::audit_bytes(weight, static_cast<const char*>(original.mapped()->data))) {
      first_difference_ = {weight.name, ggml_op_desc(&weight), deviation->device, deviation->error};
    }
  });
}

void Trace::compare_value(const ggml_tensor& node) {
  const auto recorded = values_.find(key_of(node));
  if (!tolerance_ || recorded == values_.end() || recorded->second.empty()) return;
  const std::vector<float> expected = std::move(recorded->second.front());
  recorded->second.pop_front();

  // Reading a mirrored tensor shows only the first device's copy.
  const shard::Program* program =
      shard::is_sharded(node) ? shard::Recording::current()->programs.back().get() : nullptr;
  const bool is_sum = program && program->decisions.back().state.is_partial();
  shard::Deviation deviation{ggml_backend_buffer_name(node.buffer),
                             shard::normalized_error(shard::read_floats(node), expected)};
  if (program && (!is_sum || deviation.error > *tolerance_)) {
    const ggml_backend_ptr cpu(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
    const shard::Deviation worst = shard::audit_result(*program, expected, cpu.get());
    deviation = {worst.device, is_sum ? deviation.error : worst.error};
  }
  if (deviation.error > *tolerance_)
    first_difference_ = {node.name, ggml_op_desc(&node), deviation.device, deviation.error, count_namesakes(node)};
}

}  // namespace shardscope::runtime
