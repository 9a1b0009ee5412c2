#pragma once

#include <gtest/gtest.h>

#include <map>

#include "shard/compile/program.h"

namespace shardscope::test {

/// The walk as one would first write it: a node's decision by recursion into its sources, from the last node back.
class ReferenceWalk {
 public:
  ReferenceWalk(const shard::Graph& graph, int devices) : graph_(graph), devices_{devices} {}

  const shard::Decision& operator()(int index) {
    const auto known = decisions_.find(index);
    if (known != decisions_.end()) return known->second;
    return decisions_[index] = shard::decide(graph_, index, std::ref(*this), devices_);
  }

 private:
  const shard::Graph& graph_;
  shard::Capabilities devices_;
  std::map<int, shard::Decision> decisions_;
};

inline testing::AssertionResult matches_reference_walk(const shard::Program& program) {
  ReferenceWalk reference(program.graph, int(program.members.size()));
  for (int index = program.graph.size() - 1; index >= 0; --index) {
    const shard::Decision& expected = reference(index);
    const shard::Decision& actual = program.decisions[index];
    const auto facts = [](const shard::Decision& of) {
      return std::tuple(of.state, std::string(of.rule), of.stays_partial, of.is_detached, of.writes_back, of.needs);
    };
    if (facts(actual) == facts(expected)) continue;
    return testing::AssertionFailure() << program.graph[index].tensor.name << " is " << to_text(actual.state)
                                       << ", not " << to_text(expected.state);
  }
  return testing::AssertionSuccess();
}

}  // namespace shardscope::test
