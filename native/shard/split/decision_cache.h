#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "shard/split/decide.h"

namespace shardscope::shard {

/// Lets equivalent nodes share one decision. A model repeats one layer many times, so most nodes are equivalent to an
/// earlier one: the same operation, on sources with the same layouts and states. Their shards have the same layout too.
class DecisionCache {
 public:
  explicit DecisionCache(const Graph& graph) : graph_(graph) { outlines_.reserve(graph.size()); }

  /// Returns the first node that is equivalent to this one, which may be itself. Call it for each node in order, and
  /// call `note` after each.
  int find(int index);
  void note(int index, const Decision& decision);

 private:
  /// A node's facts, as numbers and one pattern.
  struct Key {
    std::vector<int64_t> numbers;
    Pattern pattern;

    bool operator==(const Key& other) const { return numbers == other.numbers && pattern == other.pattern; }
  };

  struct Hash {
    size_t operator()(const Key& key) const;
  };

  /// Starts `key_` with the facts that matter both to the node and to its users.
  void describe(int index);

  const Graph& graph_;
  Key key_;
  std::unordered_map<Key, int, Hash> firsts_;

  /// An outline is all that a node's users can see of it. It omits how the value was computed, so layers can match.
  std::unordered_map<Key, int, Hash> outline_numbers_;
  std::vector<int> outlines_;
};

}  // namespace shardscope::shard
