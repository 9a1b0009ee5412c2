#include "runtime/backends.h"

#include "common.h"
#include "ggml-backend-impl.h"
#include "llama.h"
#include "runtime/log.h"

namespace shardscope::runtime {
namespace {

struct ImaginedGpu {
  static constexpr size_t kAlignment = 128;  // As CUDA's.

  ImaginedGpu() {
    using Type = ggml_backend_buffer_type_t;
    memory.device = &device;
    memory.iface.get_name = [](Type) { return "Imagined"; };
    memory.iface.get_alignment = [](Type) { return kAlignment; };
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

void load_backends(const std::string& folder) {
  route_log();
  ggml_backend_load_all_from_path(folder.c_str());
  llama_backend_init();
}

std::vector<ggml_backend_dev_t> list_devices() {
  std::vector<ggml_backend_dev_t> devices;
  for (size_t index = 0; index < ggml_backend_dev_count(); ++index) {
    ggml_backend_dev_t device = ggml_backend_dev_get(index);
    // Accelerators such as BLAS only assist the CPU; they hold no model.
    if (ggml_backend_dev_type(device) != GGML_BACKEND_DEVICE_TYPE_ACCEL) devices.push_back(device);
  }
  return devices;
}

ggml_backend_dev_t imagined_gpu() {
  static ImaginedGpu gpu;
  return &gpu.device;
}

int count_cores() {
  return common_cpu_get_num_math();
}

}  // namespace shardscope::runtime
