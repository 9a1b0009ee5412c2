#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace shardscope::shard {

/// The devices that hold an element, with a bit for each. The planner stores its atoms here instead.
using DeviceMask = uint32_t;

constexpr DeviceMask kAllDevices = ~DeviceMask{0};
constexpr int kMaxDevices = 16;

constexpr DeviceMask only(int device) {
  return DeviceMask{1} << device;
}
constexpr bool holds(DeviceMask mask, int device) {
  return (mask & only(device)) != 0;
}

/// Gives "all devices" a single value, so that equal patterns compare equal.
constexpr DeviceMask normalized(DeviceMask mask, int devices) {
  return mask == only(devices) - 1 ? kAllDevices : mask;
}

/// Combines two masks that fall in one cell. Returns nothing if they cannot be combined.
using Merge = std::function<std::optional<DeviceMask>(DeviceMask, DeviceMask)>;

inline std::optional<DeviceMask> merge_equal(DeviceMask a, DeviceMask b) {
  return a == b ? std::optional(a) : std::nullopt;
}

/// Evenly spaced ranges of an index: `count` cells of `span` elements, `stride` apart, from `offset`.
struct Cells {
  int64_t offset;
  int64_t stride;
  int64_t span;
  int64_t count;
};

/// Says which devices hold each index, as runs that repeat without end. A device stores its elements in order, without
/// gaps. This one form covers a split along any axis, and shards that are interleaved, empty or overlapping.
///
/// Patterns are immutable, cheap to copy, and kept in their shortest form.
class Pattern {
 public:
  struct Run {
    int64_t length;
    DeviceMask mask;
  };

  /// Every device holds everything.
  Pattern();
  explicit Pattern(const std::vector<Run>& runs);

  bool is_uniform() const { return ends_->size() == 1; }
  bool is_whole() const { return is_uniform() && ends_->front().mask == kAllDevices; }
  int64_t period() const { return ends_->back().end; }

  /// The greatest length that divides every run. It is 0 for a uniform pattern, which any length suits.
  int64_t grain() const;

  /// The runs of one period.
  std::vector<Run> runs() const;

  /// What is left of the run at `index`.
  Run run_at(int64_t index) const;

  /// Calls `visit(begin, end, mask)` for each run in [begin, end).
  template <typename Visit>
  void for_each_run(int64_t begin, int64_t end, Visit visit) const {
    while (begin < end) {
      const Run run = run_at(begin);
      const int64_t length = std::min(run.length, end - begin);
      visit(begin, begin + length, run.mask);
      begin += length;
    }
  }

  /// Counts the elements before `index` that the device holds. That is also the element's index in the device's shard.
  int64_t held_before(int device, int64_t index) const;

  /// Whether [begin, end) looks the same when moved by `shift`.
  bool repeats(int64_t begin, int64_t end, int64_t shift) const;

  /// Multiplies every run's length by `numerator / denominator`. The denominator must divide the grain.
  Pattern scaled(int64_t numerator, int64_t denominator = 1) const;

  Pattern relabelled(const std::function<DeviceMask(DeviceMask)>& relabel) const;

  /// Returns a pattern with one index per cell. Returns nothing if `merge` cannot combine the masks in some cell.
  std::optional<Pattern> sample(const Cells& cells, const Merge& merge) const;

  friend bool operator==(const Pattern& a, const Pattern& b);
  friend bool operator!=(const Pattern& a, const Pattern& b) { return !(a == b); }

 private:
  struct End {
    int64_t end;
    DeviceMask mask;
  };

  std::shared_ptr<const std::vector<End>> ends_;
};

/// Combines two patterns' masks, index by index.
Pattern zip(const Pattern& a, const Pattern& b, const std::function<DeviceMask(DeviceMask, DeviceMask)>& combine);

/// Whether every device already holds, under `have`, all that it needs under `need`.
bool covers(const Pattern& have, const Pattern& need);

/// Whether every element has exactly one holder.
bool is_disjoint(const Pattern& pattern);

}  // namespace shardscope::shard
