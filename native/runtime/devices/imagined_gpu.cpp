#include "runtime/devices/imagined_gpu.h"

#include "ggml-backend-impl.h"
#include "shard/devices/cuda.h"

namespace shardscope::runtime {
namespace {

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
    device.iface.supports_op = [](Device, const ggml_tensor*) { return true; };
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
