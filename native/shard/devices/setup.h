#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "ggml-backend.h"
#include "shard/devices/all_reduce_path.h"
#include "shard/devices/member.h"
#include "shard/split/capabilities.h"
#include "shard/split/plan.h"

namespace shardscope::shard {

/// A tensor's memory may not be reused before a later node has run.
struct AllocationDependency {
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

  Path path;                     ///< One that has passed `try_path`.
  bool insists_on_path = false;  ///< Otherwise a context that cannot set it up sums through the host.

  /// Longer than compiling a GPU's shaders or running half a layer of a large prompt on a CPU.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(5);

  /// Told of each part of a graph that the scheduler gives to the device.
  std::function<void(const ggml_cgraph&, const std::vector<AllocationDependency>&)> on_scheduled;

  void follow(const Plan& plan);

  int devices() const {
    return int(members.size());
  }
  std::vector<std::string> names() const;
  std::string description() const;
  bool has_only_cpus() const;

  /// Where inputs wait for the devices: pinned memory, if any of them offers it.
  ggml_backend_buffer_type_t staging_memory() const;

  Capabilities capabilities() const;
};

}  // namespace shardscope::shard
