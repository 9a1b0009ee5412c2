#include "shard/devices/setup.h"

#include <algorithm>
#include <memory>

#include "shard/devices/cuda.h"

namespace shardscope::shard {

void Setup::follow(const Plan& plan) {
  const auto shared = std::make_shared<const Plan>(plan);
  pattern_of = [shared](const ggml_tensor& tensor) { return shared->pattern_of(tensor); };
  is_matrix = [shared](const ggml_tensor& tensor) { return shared->is_matrix(tensor); };
}

std::vector<std::string> Setup::names() const {
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const Member& member : members) names.push_back(member.name);
  return names;
}

std::string Setup::description() const {
  std::string text;
  for (const Member& member : members) text += (text.empty() ? "" : " + ") + member.name;
  return text;
}

ggml_backend_buffer_type_t Setup::staging_memory() const {
  for (const Member& member : members) {
    if (member.host_memory() != ggml_backend_cpu_buffer_type()) return member.host_memory();
  }
  return ggml_backend_cpu_buffer_type();
}

bool Setup::has_only_cpus() const {
  return std::all_of(members.begin(), members.end(), std::mem_fn(&Member::is_cpu));
}

Capabilities Setup::capabilities() const {
  // CUDA's alignments are the strictest. Using them on every backend lets CPU shards test the plans that cards get.
  Capabilities capabilities{devices(), nullptr, cuda::alignments()};
  // The CPU's kernels take any shape, and asking would only slow every compilation.
  if (has_only_cpus()) return capabilities;
  capabilities.accepts = [all = members](int device, const ggml_tensor& part, const ggml_tensor& whole) {
    return ggml_backend_dev_supports_op(all[device].device, &part) &&
           all[device].allocation_size(part) <= all[device].allocation_size(whole);
  };
  return capabilities;
}

}  // namespace shardscope::shard
