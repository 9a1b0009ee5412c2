#include "support/test_device.h"

#include <gtest/gtest.h>

#include <cstring>

#include "ggml-impl.h"
#include "support/sketch.h"

namespace shardscope::test {
namespace {

template <typename Handle>
TestDevice& owner(Handle handle) {
  return *static_cast<TestDevice*>(handle->context);
}

bool share_memory(const ggml_tensor& one, const ggml_tensor& other) {
  const auto* begin = static_cast<const char*>(one.data);
  const auto* other_begin = static_cast<const char*>(other.data);
  return begin < other_begin + ggml_nbytes(&other) && other_begin < begin + ggml_nbytes(&one);
}

}  // namespace

TestDevice::TestDevice() {
  using Type = ggml_backend_buffer_type_t;
  type_ = {{}, &device_, this};
  type_.iface.get_name = [](Type type) { return owner(type).memory_name_.c_str(); };
  type_.iface.get_alignment = [](Type) { return size_t{64}; };
  type_.iface.alloc_buffer = [](Type type, size_t size) { return owner(type).allocate(size); };

  using Device = ggml_backend_dev_t;
  device_.context = this;
  device_.iface.get_name = [](Device) { return "Test"; };
  device_.iface.get_description = device_.iface.get_name;
  device_.iface.get_type = [](Device device) {
    ++owner(device).driver_queries;
    return GGML_BACKEND_DEVICE_TYPE_GPU;
  };
  device_.iface.get_memory = [](Device device, size_t* free, size_t* total) {
    ++owner(device).driver_queries;
    ggml_backend_dev_memory(cpu(), free, total);
  };
  device_.iface.get_props = [](Device device, ggml_backend_dev_props* props) {
    *props = {"Test", "Test", 0, 0, GGML_BACKEND_DEVICE_TYPE_GPU};
    ggml_backend_dev_memory(device, &props->memory_free, &props->memory_total);
    props->caps.async = props->caps.events = owner(device).pipelines;
  };
  device_.iface.supports_buft = [](Device device, Type type) { return type == &owner(device).type_; };
  device_.iface.get_buffer_type = [](Device device) { return &owner(device).type_; };
  device_.iface.init_backend = [](Device device, const char*) { return owner(device).start_backend(); };
  device_.iface.offload_op = [](Device device, const ggml_tensor* node) {
    constexpr int64_t kLeastTokens = 8;
    const int64_t tokens = node->op == GGML_OP_MUL_MAT_ID ? node->ne[2] : node->ne[1];
    return owner(device).offloads && node->op != GGML_OP_GET_ROWS && tokens >= kLeastTokens;
  };
  device_.iface.supports_op = [](Device device, const ggml_tensor* node) {
    return !owner(device).declines(*node) && ggml_backend_dev_supports_op(cpu(), node);
  };
}

ggml_backend_buffer_t allocate_on_heap(size_t size) {
  return ggml_backend_cpu_buffer_from_ptr(size > 0 ? ggml_aligned_malloc(size) : nullptr, size);
}

ggml_backend_buffer_t TestDevice::allocate(size_t size) {
  if (size > allocation_limit) return nullptr;
  largest_allocation = std::max(largest_allocation, size);
  ggml_backend_buffer_t buffer = allocate_on_heap(size);
  ggml_backend_buffer_clear(buffer, 0xFF);
  buffer->buft = &type_;
  buffers.insert(buffer);
  buffer->iface.free_buffer = [](ggml_backend_buffer_t self) {
    owner(self->buft).buffers.erase(self);
    ggml_aligned_free(self->context, self->size);
  };
  buffer->iface.init_tensor = [](ggml_backend_buffer_t self, ggml_tensor* tensor) {
    tensor->extra = self;
    return GGML_STATUS_SUCCESS;
  };
  buffer->iface.set_tensor = [](ggml_backend_buffer_t self, ggml_tensor* tensor, const void* data, size_t at,
                                size_t bytes) {
    std::memcpy(static_cast<char*>(tensor->data) + at, data, bytes);
    ++owner(self->buft).blocking_copies;
    owner(self->buft).after_write(*tensor);
  };
  buffer->iface.get_tensor = [](ggml_backend_buffer_t self, const ggml_tensor* tensor, void* data, size_t at,
                                size_t bytes) {
    std::memcpy(data, static_cast<const char*>(tensor->data) + at, bytes);
    ++owner(self->buft).blocking_copies;
  };
  return buffer;
}

ggml_backend_t TestDevice::start_backend() {
  ggml_backend_t inner = ggml_backend_dev_init(cpu(), nullptr);
  void* set_threads =
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(cpu()), "ggml_backend_set_n_threads");
  reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(inner, 1);

  ggml_backend_i interface {};
  interface.get_name = [](ggml_backend_t) { return "Test"; };
  interface.free = [](ggml_backend_t backend) {
    ggml_backend_free(static_cast<ggml_backend_t>(backend->context));
    delete backend;
  };
  interface.graph_compute = [](ggml_backend_t backend, ggml_cgraph* graph) {
    ggml_status status = GGML_STATUS_SUCCESS;
    for (int index = 0; index < graph->n_nodes && status == GGML_STATUS_SUCCESS; ++index) {
      owner(backend->device).fuse(*graph, index);
      status = owner(backend->device)
                   .compute(static_cast<ggml_backend_t>(backend->context), {0, 1, 0, graph->nodes + index});
    }
    return status;
  };
  interface.graph_optimize = [](ggml_backend_t backend, ggml_cgraph* graph,
                                ggml_backend_graph_optimize_params* params) {
    if (const auto& optimize = owner(backend->device).optimize) optimize(*graph, *params);
  };
  static ggml_guid guid = {'t', 'e', 's', 't'};
  return new ggml_backend{&guid, interface, &device_, inner};
}

void TestDevice::fuse(const ggml_cgraph& graph, int index) {
  if (!ggml_can_fuse_subgraph(&graph, index, {GGML_OP_MUL_MAT, GGML_OP_MUL_MAT, GGML_OP_GLU}, {index + 2})) return;
  const ggml_tensor& input = *graph.nodes[index]->src[1];
  if (graph.nodes[index + 1]->src[1] != &input || ggml_nrows(&input) != 1) return;
  // CUDA takes a source without an operation for a weight, which no result can overlap.
  const bool overlaps = share_memory(input, *graph.nodes[index + 2]);
  if (overlaps && input.op != GGML_OP_NONE) return;
  ++fused_gates;
  if (overlaps) std::memset(input.data, 0xFF, ggml_nbytes(&input));
}

ggml_status TestDevice::compute(ggml_backend_t inner, ggml_cgraph graph) const {
  ggml_tensor& node = *graph.nodes[0];
  // Where ggml's scheduler uses the device itself, it leaves other devices' views in the graph.
  if (offloads && ggml_op_is_empty(node.op)) return GGML_STATUS_SUCCESS;
  bool is_owned = owns(node);
  for (const ggml_tensor* source : node.src) is_owned &= !source || owns(*source);
  EXPECT_TRUE(is_owned) << node.name << " or a source of it is not in a buffer of this device";
  if (!is_owned) return GGML_STATUS_FAILED;
  if (ggml_op_is_empty(node.op)) return GGML_STATUS_SUCCESS;
  const ggml_status status = ggml_backend_graph_compute(inner, &graph);
  return status == GGML_STATUS_SUCCESS ? after_compute(node) : status;
}

bool TestDevice::owns(const ggml_tensor& tensor) const {
  ggml_backend_buffer_t buffer = tensor.buffer;
  if (ggml_is_empty(&tensor)) return true;
  if (!buffer || buffer->buft != &type_ || ggml_backend_buffer_is_multi_buffer(buffer)) return false;
  if (needs_tensors_initialised && tensor.extra != buffer) return false;
  if (tensor.view_src && tensor.view_src->buffer != buffer) return false;
  const auto* base = static_cast<const char*>(ggml_backend_buffer_get_base(buffer));
  const auto* data = static_cast<const char*>(tensor.data);
  return data >= base && data + ggml_nbytes(&tensor) <= base + buffer->size;
}

shard::Setup TestDevices::setup() {
  shard::Setup setup;
  for (TestDevice& device : *this) setup.members.push_back({"T" + std::to_string(setup.devices()), device.get()});
  return setup;
}

int TestDevices::take(std::atomic<int> TestDevice::*count) {
  int sum = 0;
  for (TestDevice& device : *this) sum += (device.*count).exchange(0);
  return sum;
}

}  // namespace shardscope::test
