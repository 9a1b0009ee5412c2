#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace shardscope::shard {

/// Who holds an element: a bit per device. The planner stores its unknowns here instead.
using DeviceMask = uint32_t;

constexpr DeviceMask kAllDevices = ~DeviceMask{0};
constexpr int kMaxDevices = 16;

constexpr DeviceMask only(int device) {
  return DeviceMask{1} << device;
}
constexpr bool holds(DeviceMask mask, int device) {
  return (mask & only(device)) != 0;
}

/// One spelling for "all devices", so that equal patterns compare equal.
constexpr DeviceMask normalized(DeviceMask mask, int devices) {
  return mask == only(devices) - 1 ? kAllDevices : mask;
}

/// The owner of a cell that covers elements of both owners, if there can be one.
using Merge = std::function<std::optional<DeviceMask>(DeviceMask, DeviceMask)>;

inline std::optional<DeviceMask> merge_equal(DeviceMask a, DeviceMask b) {
  return a == b ? std::optional(a) : std::nullopt;
}

/// Evenly spaced stretches of an index: `count` cells of `span` elements, `stride` apart, from `offset`.
struct Cells {
  int64_t offset;
  int64_t stride;
  int64_t span;
  int64_t count;
};

/// An owner for every index, as runs that repeat without end. A device stores the elements that it holds in order,
/// with no gaps. This one form covers a split along any axis, segments, empty parts and parts held twice.
///
/// Patterns are immutable, cheap to copy, and kept in their shortest form.
class Pattern {
 public:
  struct Run {
    int64_t length;
    DeviceMask mask;
  };

  /// Everyone holds everything.
  Pattern();
  explicit Pattern(const std::vector<Run>& runs);

  bool is_uniform() const { return ends_->size() == 1; }
  bool is_whole() const { return is_uniform() && ends_->front().mask == kAllDevices; }
  int64_t period() const { return ends_->back().end; }

  /// The greatest length that divides every run; 0 for a uniform pattern, which any length suits.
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

  /// How many of the elements before `index` the device holds, which is also where it stores that element.
  int64_t held_before(int device, int64_t index) const;

  /// Whether [begin, end) looks the same when moved by `shift`.
  bool repeats(int64_t begin, int64_t end, int64_t shift) const;

  /// Every run's length times `numerator / denominator`. The denominator must divide the grain.
  Pattern scaled(int64_t numerator, int64_t denominator = 1) const;

  Pattern relabelled(const std::function<DeviceMask(DeviceMask)>& relabel) const;

  /// The pattern of the cells' owners, or nothing if `merge` finds a cell without one.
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

/// The pattern whose owner at each index is `combine` of the two patterns' owners there.
Pattern zip(const Pattern& a, const Pattern& b, const std::function<DeviceMask(DeviceMask, DeviceMask)>& combine);

/// Whether every device already holds, under `have`, all that it needs under `need`.
bool covers(const Pattern& have, const Pattern& need);

/// Whether every element has exactly one holder.
bool is_disjoint(const Pattern& pattern);

}  // namespace shardscope::shard
