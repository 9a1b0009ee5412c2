// Passes for ggml's CUDA backend, with two devices that are the CPU in disguise, and for NVIDIA's driver.
// If KIND is "aborts", it lists both devices and then aborts on the first, as a backend does that is too new for a
// card. FAKE_ALL_REDUCE gives it an all-reduce: one that `works`, is `wrong`, `hangs` or `aborts`.

#include <array>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "ggml-backend-impl.h"

namespace {

constexpr std::array kNames{"CUDA0", "CUDA1"};
std::array<ggml_backend_device, kNames.size()> devices;

ggml_backend_dev_t cpu() {
  return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
}

ggml_backend_dev_t disguise(ggml_backend_reg_t backend, size_t index) {
  ggml_backend_device& device = devices.at(index) = *cpu();
  device.reg = backend;
  device.iface.get_name = [](ggml_backend_dev_t self) { return kNames.at(self - devices.data()); };
  device.iface.get_type = [](ggml_backend_dev_t) { return GGML_BACKEND_DEVICE_TYPE_GPU; };
  device.iface.get_props = [](ggml_backend_dev_t self, ggml_backend_dev_props* props) {
    ggml_backend_dev_get_props(cpu(), props);
    props->name = ggml_backend_dev_name(self);
    props->type = GGML_BACKEND_DEVICE_TYPE_GPU;
  };
  device.iface.init_backend = [](ggml_backend_dev_t self, const char*) {
    if (KIND == std::string_view("aborts") && self == devices.data()) GGML_ABORT("CUDA error: unsupported toolchain");
    ggml_backend_t started = ggml_backend_dev_init(cpu(), nullptr);
    void* set_threads = ggml_backend_reg_get_proc_address(cpu()->reg, "ggml_backend_set_n_threads");
    reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(started, 1);
    return started;
  };
  return &device;
}

/// As on CUDA, attention takes room after its result for F16 copies of a quantised cache.
size_t allocation_size(ggml_backend_buffer_type_t /*type*/, const ggml_tensor* tensor) {
  const bool converts = tensor->op == GGML_OP_FLASH_ATTN_EXT && ggml_is_quantized(tensor->src[1]->type);
  return ggml_nbytes(tensor) + (converts ? 2 * ggml_nelements(tensor->src[1]) * sizeof(ggml_fp16_t) : 0);
}

bool all_reduce(void* /*communicator*/, ggml_tensor** tensors) {
  const std::string_view kind = std::getenv("FAKE_ALL_REDUCE");
  if (kind == "aborts") GGML_ABORT("CUDA error: an illegal memory access was encountered");
  if (kind == "hangs") std::this_thread::sleep_for(std::chrono::hours(1));
  auto* first = static_cast<float*>(tensors[0]->data);
  auto* second = static_cast<float*>(tensors[1]->data);
  const int64_t count = ggml_nelements(tensors[0]) - (kind == "wrong" ? 1 : 0);
  for (int64_t index = 0; index < count; ++index) second[index] = first[index] += second[index];
  return true;
}

void* find_function(ggml_backend_reg_t /*backend*/, const char* text) {
  const std::string_view name = std::getenv("FAKE_ALL_REDUCE") ? text : "";
  if (name == "ggml_backend_comm_allreduce_tensor") return reinterpret_cast<void*>(all_reduce);
  if (name == "ggml_backend_comm_free") return reinterpret_cast<void*>(+[](void*) {});
  if (name != "ggml_backend_comm_init") return nullptr;
  return reinterpret_cast<void*>(+[](ggml_backend_t*, size_t) -> void* { return &devices; });
}

int answer(int* result, int value) {
  *result = value;
  return 0;
}

}  // namespace

extern "C" {

ggml_backend_reg_t ggml_backend_init() {
  static ggml_backend_reg backend{GGML_BACKEND_API_VERSION};
  backend.iface.get_name = [](ggml_backend_reg_t) { return "Fake"; };
  backend.iface.get_device_count = [](ggml_backend_reg_t) { return devices.size(); };
  backend.iface.get_device = disguise;
  backend.iface.get_proc_address = find_function;
  ggml_backend_cpu_buffer_type()->iface.get_alloc_size = allocation_size;
  return &backend;
}

// One card of compute capability 8.9, under a driver for CUDA 13.0.

int cuInit(unsigned /*flags*/) {
  return 0;
}

int cuDriverGetVersion(int* version) {
  return answer(version, 13000);
}

int cuDeviceGetCount(int* count) {
  return answer(count, 1);
}

int cuDeviceGet(int* device, int index) {
  return answer(device, index);
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  constexpr int kCapabilityMajor = 75;
  return answer(value, attribute == kCapabilityMajor ? 8 : 9);
}
}
