#pragma once

#include <map>
#include <utility>
#include <vector>

#include "shard/split/pattern.h"

namespace shardscope::shard {

/// The planner's unknowns. An atom stands for the device that will hold some elements. Atoms that must agree are
/// joined, and one that is joined with `kEveryone` is mirrored.
class Atoms {
 public:
  /// A pattern of `count` new atoms, each `length` elements long.
  Pattern create(int64_t count, int64_t length) {
    std::vector<Pattern::Run> runs;
    runs.reserve(count);
    for (const auto first = Owner(parents_.size()); int64_t(runs.size()) < count;) {
      runs.push_back({length, Owner(parents_.size())});
      parents_.push_back(Owner(parents_.size()));
      origins_.push_back(first);
    }
    extents_[Owner(parents_.size() - count)] = count * length;
    ++changes_;
    return Pattern(runs);
  }

  /// The oldest of the atoms that this one is joined with.
  Owner find(Owner atom) {
    Owner root = atom;
    while (root != kEveryone && parents_[root] != root) root = parents_[root];
    while (atom != root) atom = std::exchange(parents_[atom], root);
    return root;
  }

  Pattern find(const Pattern& pattern) {
    return pattern.relabelled([this](Owner atom) { return find(atom); });
  }

  Owner join(Owner a, Owner b) {
    const auto [older, newer] = std::minmax({find(a), find(b)});
    if (older == newer) return older;
    ++changes_;
    return newer == kEveryone ? parents_[older] = kEveryone : parents_[newer] = older;
  }

  void mirror(const Pattern& pattern) {
    for (const Pattern::Run& run : pattern.runs()) join(run.owner, kEveryone);
  }

  /// The same for all atoms that were created together.
  Owner origin(Owner atom) const { return origins_[atom]; }

  /// How many elements the atoms of one origin were created for.
  int64_t extent_of(Owner origin) const { return extents_.at(origin); }

  /// Grows whenever atoms are created or joined.
  size_t changes() const { return changes_; }

 private:
  std::vector<Owner> parents_;
  std::vector<Owner> origins_;
  std::map<Owner, int64_t> extents_;
  size_t changes_ = 0;
};

}  // namespace shardscope::shard
