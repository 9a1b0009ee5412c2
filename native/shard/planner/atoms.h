#pragma once

#include <map>
#include <utility>
#include <vector>

#include "shard/split/pattern.h"

namespace shardscope::shard {

/// An unknown that stands for the devices that will hold some elements. It takes a mask's place in a `Pattern`.
using Atom = DeviceMask;
constexpr Atom kMirrored = kAllDevices;

/// A union-find structure over atoms. Atoms that must be on the same device are joined. An atom that is joined with
/// `kMirrored` is on every device.
class Atoms {
 public:
  /// A pattern of `count` new atoms, each `length` elements long.
  Pattern create(int64_t count, int64_t length) {
    std::vector<Pattern::Run> runs;
    runs.reserve(count);
    for (const auto first = Atom(parents_.size()); int64_t(runs.size()) < count;) {
      runs.push_back({length, Atom(parents_.size())});
      parents_.push_back(Atom(parents_.size()));
      origins_.push_back(first);
    }
    extents_[Atom(parents_.size() - count)] = count * length;
    ++changes_;
    return Pattern(runs);
  }

  /// The oldest of the atoms that this one is joined with.
  Atom find(Atom atom) {
    Atom root = atom;
    while (root != kMirrored && parents_[root] != root) root = parents_[root];
    while (atom != root) atom = std::exchange(parents_[atom], root);
    return root;
  }

  Pattern find(const Pattern& pattern) {
    return pattern.relabelled([this](Atom atom) { return find(atom); });
  }

  Atom join(Atom a, Atom b) {
    const auto [older, newer] = std::minmax({find(a), find(b)});
    if (older == newer) return older;
    ++changes_;
    return newer == kMirrored ? parents_[older] = kMirrored : parents_[newer] = older;
  }

  void mirror(const Pattern& pattern) {
    for (const Pattern::Run& run : pattern.runs()) join(run.mask, kMirrored);
  }

  /// Identifies the `create` call that made an atom.
  Atom origin(Atom atom) const { return origins_[atom]; }

  /// How many elements the atoms of one origin were created for.
  int64_t extent_of(Atom origin) const { return extents_.at(origin); }

  /// Grows whenever atoms are created or joined.
  size_t changes() const { return changes_; }

 private:
  std::vector<Atom> parents_;
  std::vector<Atom> origins_;
  std::map<Atom, int64_t> extents_;
  size_t changes_ = 0;
};

}  // namespace shardscope::shard
