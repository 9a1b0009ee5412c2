#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ggml-backend.h"
#include "shard/devices/numa.h"

namespace shardscope::shard {

/// Whether a device is of the backend with this name. Asking for its type instead can cost a call to the driver, which
/// takes CUDA over half a millisecond.
inline bool belongs_to(ggml_backend_dev_t device, std::string_view backend) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(device);
  return registry && ggml_backend_reg_name(registry) == backend;
}

inline bool is_cpu(ggml_backend_dev_t device) {
  return belongs_to(device, "CPU");
}

/// Backends are plug-ins, so their own functions are found by name. Null if the device's backend has none such.
template <typename Pointer>
Pointer find_function(ggml_backend_dev_t device, const char* name) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(device);
  return reinterpret_cast<Pointer>(registry ? ggml_backend_reg_get_proc_address(registry, name) : nullptr);
}

/// A real device that holds one shard. Several members may name the CPU: each gets its own memory and threads.
struct Member {
  std::string name;
  ggml_backend_dev_t device = nullptr;
  int threads = 1;
  std::optional<NumaNode> numa_node;  ///< Where a CPU shard keeps its threads and memory.

  bool is_cpu() const { return shard::is_cpu(device); }
  bool is_vulkan() const { return belongs_to(device, "Vulkan"); }
  bool is_remote() const { return belongs_to(device, "RPC"); }

  size_t allocation_size(const ggml_tensor& tensor) const {
    return ggml_backend_buft_get_alloc_size(ggml_backend_dev_buffer_type(device), &tensor);
  }

  /// Pinned, if its backend offers that. Only then can it copy to and from the host without making the host wait.
  ggml_backend_buffer_type_t host_memory() const {
    ggml_backend_buffer_type_t pinned = ggml_backend_dev_host_buffer_type(device);
    return pinned ? pinned : ggml_backend_cpu_buffer_type();
  }
};

}  // namespace shardscope::shard
