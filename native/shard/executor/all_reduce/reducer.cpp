#include "shard/executor/all_reduce/reducer.h"

#include <algorithm>

#include "shard/executor/all_reduce/backend_reducer.h"
#include "shard/executor/all_reduce/copy_reducer.h"
#include "shard/executor/all_reduce/host_reducer.h"
#include "shard/executor/all_reduce/narrowing.h"

namespace shardscope::shard {
namespace {

std::unique_ptr<Reducer> make_exact_reducer(Path::Kind kind, MemberBackends& backends) {
  if (kind == Path::Kind::backend) return std::make_unique<BackendReducer>(backends, false);
  if (kind == Path::Kind::copies) return std::make_unique<CopyReducer>(backends);
  return std::make_unique<HostReducer>(backends);
}

std::unique_ptr<Reducer> make_chosen_reducer(const Setup& setup, MemberBackends& backends) {
  const Path& path = setup.path;
  if (!path.narrows || path.has_own_kernels()) return make_exact_reducer(path.kind, backends);
  const bool has_vulkan = std::any_of(setup.members.begin(), setup.members.end(), std::mem_fn(&Member::is_vulkan));
  if (has_vulkan && path.kind == Path::Kind::backend) return std::make_unique<BackendReducer>(backends, true);
  // BF16 has the range of F32, but Vulkan cannot add it.
  return std::make_unique<NarrowingReducer>(backends, has_vulkan ? GGML_TYPE_F16 : GGML_TYPE_BF16,
                                            make_exact_reducer(path.kind, backends));
}

}  // namespace

std::unique_ptr<Reducer> make_reducer(const Setup& setup, MemberBackends& backends) {
  try {
    return make_chosen_reducer(setup, backends);
  } catch (const Error& error) {
    if (setup.insists_on_path) throw;
    // A path that passed its trial may still run out of memory for one more context.
    GGML_LOG_WARN("shard: this context sums through the host, since %s\n", error.what());
    return std::make_unique<HostReducer>(backends);
  }
}

}  // namespace shardscope::shard
