#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "shard/split/decide.h"

namespace shardscope::shard {

/// A model repeats one layer many times, so most nodes have an earlier twin: the same operation, on sources of the same
/// layout in the same states. Twins get the same decision, and shards of the same layout.
class DecisionCache {
 public:
  explicit DecisionCache(const Graph& graph) : graph_(graph) { outlines_.reserve(graph.size()); }

  /// The first node that `decide` cannot tell from this one, which may be itself. Nodes must come in order, each
  /// followed by `note`.
  int find(int index);
  void note(int index, const Decision& decision);

 private:
  /// Facts as a row of numbers, with one pattern among them.
  struct Key {
    std::vector<int64_t> numbers;
    Pattern pattern;

    bool operator==(const Key& other) const { return numbers == other.numbers && pattern == other.pattern; }
  };

  struct Hash {
    size_t operator()(const Key& key) const;
  };

  /// Starts `key_` with what matters of a node both to itself and to its users.
  void describe(int index);

  const Graph& graph_;
  Key key_;
  std::unordered_map<Key, int, Hash> firsts_;

  /// An outline stands for all that a user can learn of a node. It leaves out how the value came about, which is why
  /// one layer can be like the next.
  std::unordered_map<Key, int, Hash> outline_numbers_;
  std::vector<int> outlines_;
};

}  // namespace shardscope::shard
