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

/// The allocator must keep `tensor` alive until the node `until` has run.
struct AllocationDependency {
  ggml_tensor* tensor;
  ggml_tensor* until;
};

/// Describes a shard device: its members, its plan, its limits and its all-reduce path.
struct Setup {
  std::vector<Member> members;
  /// The layout of each weight and cache, as a plan gives it.
  std::function<Pattern(const ggml_tensor&)> pattern_of = [](const ggml_tensor&) { return Pattern(); };

  /// Whether a weight may be repacked, as its plan says.
  std::function<bool(const ggml_tensor&)> is_matrix = [](const ggml_tensor&) { return false; };

  size_t max_buffer = SIZE_MAX;  ///< No single allocation is larger.
  bool is_dry = false;           ///< Lay everything out, but allocate and run nothing.
  std::string name = "Shard";

  /// A load would use the only member itself, so ggml's scheduler must treat the dry device as it would that member.
  bool stands_for_member = false;

  /// Whether a split result takes only its largest shard's memory. A ggml with assertions demands the whole tensor's.
#ifdef NDEBUG
  bool divides_compute_memory = true;
#else
  bool divides_compute_memory = false;
#endif

  Path path;                     ///< It must have passed `try_path`.
  bool insists_on_path = false;  ///< Otherwise a context that cannot set up the path uses the host path.

  /// The default is longer than compiling a GPU's shaders, or half a layer of a large prefill on a CPU.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(5);

  /// Called with each part of a graph that ggml's scheduler gives to the device.
  std::function<void(const ggml_cgraph&, const std::vector<AllocationDependency>&)> on_scheduled;

  void follow(const Plan& plan);

  int devices() const {
    return int(members.size());
  }
  std::vector<std::string> names() const;
  std::string description() const;
  bool has_only_cpus() const;

  /// The buffer type for staging inputs. It is pinned memory if any member offers that.
  ggml_backend_buffer_type_t staging_memory() const;

  Capabilities capabilities() const;
};

}  // namespace shardscope::shard
