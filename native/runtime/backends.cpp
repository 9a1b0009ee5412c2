#include "runtime/backends.h"

#include "common.h"
#include "llama.h"
#include "runtime/log.h"

namespace shardscope::runtime {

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

int count_cores() {
  return common_cpu_get_num_math();
}

}  // namespace shardscope::runtime
