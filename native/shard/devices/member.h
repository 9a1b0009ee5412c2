#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ggml-backend.h"
#include "shard/devices/numa.h"

namespace shardscope::shard {

/// Whether a device's ggml registry has this name. Asking for the device's type instead can call the driver, which
/// takes over half a millisecond on CUDA.
inline bool belongs_to(ggml_backend_dev_t device, std::string_view backend) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(device);
  return registry && ggml_backend_reg_name(registry) == backend;
}

inline bool is_cpu(ggml_backend_dev_t device) {
  return belongs_to(device, "CPU");
}

/// Finds a function of the device's backend by name, since backends are plug-ins. Returns null if it has none.
template <typename Pointer>
Pointer find_function(ggml_backend_dev_t device, const char* name) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(device);
  return reinterpret_cast<Pointer>(registry ? ggml_backend_reg_get_proc_address(registry, name) : nullptr);
}

/// One of the real devices behind a shard device. Several members may be the CPU. Each gets its own memory and threads.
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

  /// Returns pinned memory, if the backend has it. Copies to and from the host are asynchronous only with pinned
  /// memory.
  ggml_backend_buffer_type_t host_memory() const {
    ggml_backend_buffer_type_t pinned = ggml_backend_dev_host_buffer_type(device);
    return pinned ? pinned : ggml_backend_cpu_buffer_type();
  }
};

}  // namespace shardscope::shard
