#include "runtime/sequence/checkpoints.h"

#include <utility>

namespace shardscope::runtime {
namespace {

constexpr size_t kMostCheckpoints = 16;
constexpr size_t kMostCheckpointBytes = size_t{1} << 30;

/// The checkpoints of the last two turns always stay. One serves a regenerated reply, and the other an edited question.
constexpr size_t kAlwaysKept = 2;

}  // namespace

void Checkpoints::add(Checkpoint checkpoint) {
  if (latest() && latest()->length == checkpoint.length) kept_.pop_back();
  kept_.push_back(std::move(checkpoint));
  while (has_too_many()) {
    // Drop the checkpoint that leaves the smallest gap to prefill again.
    const auto gap = [&](size_t index) { return kept_[index + 1].length - (index > 0 ? kept_[index - 1].length : 0); };
    size_t spare = 0;
    for (size_t index = 1; index + kAlwaysKept < kept_.size(); ++index) {
      if (gap(index) < gap(spare)) spare = index;
    }
    kept_.erase(kept_.begin() + std::ptrdiff_t(spare));
  }
}

void Checkpoints::forget_after(size_t length) {
  while (latest() && latest()->length > length) kept_.pop_back();
}

bool Checkpoints::has_too_many() const {
  size_t bytes = 0;
  for (const Checkpoint& checkpoint : kept_) bytes += checkpoint.bytes();
  return kept_.size() > kMostCheckpoints || (kept_.size() > kAlwaysKept && bytes > kMostCheckpointBytes);
}

}  // namespace shardscope::runtime
