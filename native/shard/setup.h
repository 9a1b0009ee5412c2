#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ggml-backend.h"
#include "shard/abilities.h"
#include "shard/cuda/paths.h"
#include "shard/numa.h"
#include "shard/plan.h"

namespace shardscope::shard {

/// A real device that holds one shard. Several members may name the CPU: each gets its own memory and threads.
struct Member {
  std::string name;
  ggml_backend_dev_t device = nullptr;
  int threads = 1;
  std::optional<NumaNode> numa_node;  ///< Where a CPU shard keeps its threads and memory.

  bool is_cpu() const { return ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU; }

  bool is_remote() const {
    ggml_backend_reg_t backend = ggml_backend_dev_backend_reg(device);
    return backend && ggml_backend_reg_name(backend) == std::string("RPC");
  }

  size_t allocation_size(const ggml_tensor& tensor) const {
    return ggml_backend_buft_get_alloc_size(ggml_backend_dev_buffer_type(device), &tensor);
  }
};

/// A tensor's memory may not be reused before a later node has run.
struct Hold {
  ggml_tensor* tensor;
  ggml_tensor* until;
};

struct Setup {
  std::vector<Member> members;
  /// The layout of each weight and cache, as a plan gives it.
  std::function<Pattern(const ggml_tensor&)> pattern_of = [](const ggml_tensor&) { return Pattern(); };

  /// Whether a weight may be repacked, as its plan says.
  std::function<bool(const ggml_tensor&)> is_matrix = [](const ggml_tensor&) { return false; };

  size_t max_buffer = SIZE_MAX;  ///< No single allocation is larger.
  bool is_dry = false;           ///< Lay everything out, but allocate and run nothing.
  std::string name = "Shard";

  /// A ggml that was built with assertions insists on room for the whole of every tensor.
#ifdef NDEBUG
  bool divides_compute_memory = true;
#else
  bool divides_compute_memory = false;
#endif

  /// Only what has passed `try_fast_paths`. Without it, CUDA devices are run like any others.
  std::optional<cuda::Paths> cuda;

  /// Longer than compiling a GPU's shaders or running half a layer of a large prompt on a CPU.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(5);

  /// Told of each part of a graph that the scheduler gives to the device.
  std::function<void(const ggml_cgraph&, const std::vector<Hold>&)> on_scheduled;

  void follow(const Plan& plan);

  int devices() const {
    return int(members.size());
  }
  std::vector<std::string> names() const;
  std::string description() const;
  bool has_only_cpus() const;

  /// Where inputs wait for the devices: pinned memory, if they will read it by themselves.
  ggml_backend_buffer_type_t staging_memory() const;

  Abilities abilities() const;
};

}  // namespace shardscope::shard
