#include "shard/compile/program_cache.h"

#include <algorithm>

#include "ggml-impl.h"
#include "shard/compile/lower.h"

namespace shardscope::shard {
namespace {

// A step is one large program, or a small one per layer if the host takes part. Both limits allow for several steps.
constexpr size_t kMostPrograms = 512;
constexpr size_t kMostTensors = 50000;

}  // namespace

std::shared_ptr<const Program> ProgramCache::program_for(const ggml_cgraph& graph) {
  const auto find = [&](const auto& matches) { return std::find_if(entries_.begin(), entries_.end(), matches); };
  const auto by_uid = find([&](const Entry& entry) { return graph.uid != 0 && entry.uid == graph.uid; });
  if (by_uid != entries_.end()) return use(by_uid, graph.uid);

  Graph captured(graph, [&](const Node& root) { return memory_.locate(root.tensor); });
  std::string fingerprint = captured.fingerprint();
  const auto by_structure = find([&](const Entry& entry) { return entry.fingerprint == fingerprint; });
  if (by_structure != entries_.end()) return use(by_structure, graph.uid);

  entries_.push_front({graph.uid, std::move(fingerprint), compile(std::move(captured), setup_, scratch_)});
  evict();
  return entries_.front().program;
}

std::shared_ptr<const Program> ProgramCache::use(std::list<Entry>::iterator entry, uint64_t uid) {
  entry->uid = uid;
  entries_.splice(entries_.begin(), entries_, entry);
  return entry->program;
}

void ProgramCache::evict() {
  size_t programs = 0;
  size_t tensors = 0;
  const auto first_too_many = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    const bool is_too_many = ++programs > kMostPrograms || tensors > kMostTensors;
    tensors += entry.program->tensors.size();
    return is_too_many;
  });
  entries_.erase(first_too_many, entries_.end());
}

}  // namespace shardscope::shard
