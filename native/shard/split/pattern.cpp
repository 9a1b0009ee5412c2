#include "shard/split/pattern.h"

#include <limits>
#include <numeric>
#include <utility>

namespace shardscope::shard {
namespace {

using Run = Pattern::Run;

constexpr int64_t kEndless = std::numeric_limits<int64_t>::max() / 2;

std::vector<Run> merged(const std::vector<Run>& runs) {
  std::vector<Run> result;
  result.reserve(runs.size());
  for (const Run& run : runs) {
    if (run.length == 0) continue;
    if (!result.empty() && result.back().mask == run.mask) {
      result.back().length += run.length;
    } else {
      result.push_back(run);
    }
  }
  return result;
}

/// How many times two or more merged runs repeat within themselves.
size_t count_repeats(const std::vector<Run>& runs) {
  // Read as a ring, the last run continues into the first if they have the same mask.
  const bool wraps = runs.front().mask == runs.back().mask;
  const size_t size = runs.size() - (wraps ? 1 : 0);
  const auto length = [&](size_t index) { return runs[index].length + (wraps && index == 0 ? runs.back().length : 0); };
  for (size_t step = 2; step * 2 <= size; ++step) {
    if (size % step != 0) continue;
    size_t index = step;
    while (index < size && runs[index].mask == runs[index - step].mask && length(index) == length(index - step)) {
      ++index;
    }
    if (index == size) return size / step;
  }
  return 1;
}

/// Walks a pattern from its start, without the search that `run_at` makes for each run.
class Cursor {
 public:
  explicit Cursor(const Pattern& pattern) : runs_(pattern.runs()), run_(pattern.run_at(0)) {}

  /// What is left of the current run.
  const Run& run() const { return run_; }

  void advance(int64_t length) {
    run_.length -= length;
    if (run_.length > 0) return;
    if (++position_ == runs_.size()) position_ = 0;
    run_ = runs_[position_];
  }

 private:
  std::vector<Run> runs_;
  size_t position_ = 0;
  Run run_;
};

}  // namespace

Pattern::Pattern() {
  // Most patterns are this one, so it is shared without a reference count, and never freed.
  static const auto* const whole = new std::vector<End>{{1, kAllDevices}};
  ends_ = {std::shared_ptr<void>(), whole};
}

Pattern::Pattern(const std::vector<Run>& runs) {
  const std::vector<Run> distinct = merged(runs);
  std::vector<End> ends;
  if (distinct.size() <= 1) {
    ends.push_back({1, distinct.empty() ? kAllDevices : distinct.front().mask});
  } else {
    int64_t total = 0;
    for (const Run& run : distinct) total += run.length;
    const int64_t period = total / int64_t(count_repeats(distinct));
    for (int64_t end = 0; end < period;) {
      const Run& run = distinct[ends.size()];
      end = std::min(period, end + run.length);
      ends.push_back({end, run.mask});
    }
  }
  ends_ = std::make_shared<const std::vector<End>>(std::move(ends));
}

int64_t Pattern::grain() const {
  if (is_uniform()) return 0;
  int64_t grain = 0;
  int64_t begin = 0;
  for (const End& run : *ends_) {
    // The planner's patterns have thousands of runs, mostly of one length.
    const int64_t length = run.end - std::exchange(begin, run.end);
    if (length != grain) grain = std::gcd(grain, length);
  }
  return grain;
}

std::vector<Run> Pattern::runs() const {
  std::vector<Run> runs;
  runs.reserve(ends_->size());
  int64_t begin = 0;
  for (const End& run : *ends_) {
    runs.push_back({run.end - begin, run.mask});
    begin = run.end;
  }
  return runs;
}

Run Pattern::run_at(int64_t index) const {
  if (is_uniform()) return {kEndless, ends_->front().mask};
  const int64_t phase = index % period();
  const auto run = std::partition_point(ends_->begin(), ends_->end(), [&](End other) { return other.end <= phase; });
  return {run->end - phase, run->mask};
}

int64_t Pattern::held_before(int device, int64_t index) const {
  const int64_t periods = index / period();
  const int64_t phase = index % period();
  int64_t held = 0;
  int64_t begin = 0;
  for (const End& run : *ends_) {
    if (holds(run.mask, device)) held += periods * (run.end - begin) + std::clamp(phase, begin, run.end) - begin;
    begin = run.end;
  }
  return held;
}

bool Pattern::repeats(int64_t begin, int64_t end, int64_t shift) const {
  if (shift % period() == 0) return true;
  const int64_t last = std::min(end - shift, begin + period());
  for (int64_t index = begin; index < last;) {
    const Run here = run_at(index);
    const Run there = run_at(index + shift);
    if (here.mask != there.mask) return false;
    index += std::min(here.length, there.length);
  }
  return true;
}

Pattern Pattern::scaled(int64_t numerator, int64_t denominator) const {
  if (is_uniform() || numerator == denominator) return *this;
  std::vector<End> ends = *ends_;
  for (End& run : ends) run.end = run.end / denominator * numerator;
  Pattern result;
  result.ends_ = std::make_shared<const std::vector<End>>(std::move(ends));
  return result;
}

Pattern Pattern::relabelled(const std::function<DeviceMask(DeviceMask)>& relabel) const {
  const auto is_kept = [&](const End& run) { return relabel(run.mask) == run.mask; };
  if (std::all_of(ends_->begin(), ends_->end(), is_kept)) return *this;
  std::vector<Run> result = runs();
  for (Run& run : result) run.mask = relabel(run.mask);
  return Pattern(result);
}

std::optional<Pattern> Pattern::sample(const Cells& cells, const Merge& merge) const {
  if (is_uniform()) return *this;
  if (cells.offset == 0 && cells.stride == cells.span && grain() % cells.span == 0 &&
      cells.count * cells.span % period() == 0) {
    return scaled(1, cells.span);
  }

  // After this many cells the result repeats.
  const int64_t cycle = period() / std::gcd(period(), cells.stride);
  const int64_t count = cells.count % cycle == 0 ? cycle : cells.count;
  std::vector<Run> result;
  for (int64_t cell = 0; cell < count; cell += result.back().length) {
    const int64_t begin = cells.offset + cell * cells.stride;
    const Run first = run_at(begin);
    if (first.length >= cells.span) {
      result.push_back({std::min(count - cell, (first.length - cells.span) / cells.stride + 1), first.mask});
      continue;
    }
    std::optional<DeviceMask> mask = first.mask;
    for_each_run(begin, begin + std::min(cells.span, period()), [&](int64_t, int64_t, DeviceMask next) {
      if (mask) mask = merge(*mask, next);
    });
    if (!mask) return std::nullopt;
    result.push_back({1, *mask});
  }
  return Pattern(result);
}

bool operator==(const Pattern& a, const Pattern& b) {
  const auto same = [](Pattern::End x, Pattern::End y) { return x.end == y.end && x.mask == y.mask; };
  return a.ends_ == b.ends_ || std::equal(a.ends_->begin(), a.ends_->end(), b.ends_->begin(), b.ends_->end(), same);
}

Pattern zip(const Pattern& a, const Pattern& b, const std::function<DeviceMask(DeviceMask, DeviceMask)>& combine) {
  const int64_t period = std::lcm(a.period(), b.period());
  std::vector<Run> runs;
  Cursor left(a);
  Cursor right(b);
  for (int64_t index = 0; index < period; index += runs.back().length) {
    const int64_t length = std::min({left.run().length, right.run().length, period - index});
    runs.push_back({length, combine(left.run().mask, right.run().mask)});
    left.advance(length);
    right.advance(length);
  }
  return Pattern(runs);
}

bool covers(const Pattern& have, const Pattern& need) {
  return have.is_whole() || have == need || (!need.is_whole() && zip(have, need, std::bit_or<>()) == have);
}

bool is_disjoint(const Pattern& pattern) {
  const std::vector<Run> runs = pattern.runs();
  return std::all_of(runs.begin(), runs.end(), [](const Run& run) { return (run.mask & (run.mask - 1)) == 0; });
}

}  // namespace shardscope::shard
