#include "runtime/devices/imagined_gpu.h"

#include "ggml-backend-impl.h"
#include "shard/devices/cuda.h"

namespace shardscope::runtime {
namespace {

/// CUDA and Vulkan take over an operation on the host's weights from this many tokens on.
constexpr int64_t kLeastOffloaded = 32;

int64_t tokens_of(const ggml_tensor& operation) {
  if (operation.op == GGML_OP_GET_ROWS) return 0;  // A lookup reads too little of its table.
  if (operation.op == GGML_OP_MUL_MAT) return operation.ne[1];
  return operation.op == GGML_OP_MUL_MAT_ID ? operation.ne[2] : ggml_nrows(&operation);
}

struct ImaginedGpu {
  ImaginedGpu() {
    using Type = ggml_backend_buffer_type_t;
    memory.device = &device;
    memory.iface.get_name = [](Type) { return "Imagined"; };
    memory.iface.get_alignment = [](Type) { return shard::cuda::kBufferAlignment; };
    memory.iface.alloc_buffer = [](Type, size_t) -> ggml_backend_buffer_t { return nullptr; };

    using Device = ggml_backend_dev_t;
    device.context = &memory;
    device.iface.get_name = [](Device) { return "Imagined"; };
    device.iface.get_type = [](Device) { return GGML_BACKEND_DEVICE_TYPE_GPU; };
    device.iface.get_memory = [](Device, size_t* free, size_t* total) { *free = *total = 0; };
    device.iface.get_buffer_type = [](Device self) { return static_cast<Type>(self->context); };
    device.iface.get_props = [](Device, ggml_backend_dev_props* props) {
      props->caps.async = props->caps.events = true;
    };
    device.iface.supports_op = [](Device, const ggml_tensor*) { return true; };
    device.iface.offload_op = [](Device, const ggml_tensor* operation) {
      return tokens_of(*operation) >= kLeastOffloaded;
    };
  }

  ggml_backend_device device{};
  ggml_backend_buffer_type memory{};
};

}  // namespace

ggml_backend_dev_t imagined_gpu() {
  static ImaginedGpu gpu;
  return &gpu.device;
}

}  // namespace shardscope::runtime
