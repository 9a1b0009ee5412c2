#pragma once

#include <array>
#include <functional>

#include "shard/split/capabilities.h"
#include "shard/split/graph.h"
#include "shard/split/state.h"

namespace shardscope::shard {

/// How one node is computed.
struct Decision {
  State state;            ///< The state as computed, before any all-reduce.
  const char* rule = "";  ///< The name of the rule that gave the state.

  /// The node's users get the summands. Any other partial node is reduced at once.
  bool stays_partial = false;

  /// The node is a view that does not map to a view of each shard. Each use gathers its root.
  bool is_detached = false;

  /// The node works in place, but its destination's split does not suit it. It gathers, computes, and writes back.
  bool writes_back = false;

  bool rebases_indices = false;  ///< See `Factor`.

  /// The state that each source must be in. Only a node that runs has these.
  std::vector<State> needs;

  int representative = kNoNode;  ///< The first equivalent node. See `DecisionCache`.

  /// The state that the node's users see.
  State settled() const { return stays_partial ? state : state.reduced(); }
};

using DecisionOf = std::function<const Decision&(int index)>;

/// Decides one node. This is a pure function of the graph, and of the decisions of the node's sources and root.
/// `DecisionCache` must compare every fact that it reads.
Decision decide(const Graph& graph, int index, const DecisionOf& decision_of, const Capabilities& devices);

/// Whether a node's all-reduce can be delayed. It works in place, so all users must agree on whether it has happened.
bool may_stay_partial(const Graph& graph, int root);

/// Whether converting a source to `need` takes an all-gather.
bool must_gather(const Decision& source, const State& need);

/// An operation as one device would get it: its shapes and strides, but no memory.
class Part {
 public:
  Part(const Graph& graph, int index, const Decision& decision, const DecisionOf& decision_of, int device);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  const ggml_tensor& operation() const { return result_; }
  bool is_idle() const { return ggml_is_empty(&result_) || ggml_is_empty(result_.src[0]); }

 private:
  ggml_tensor result_;
  std::array<ggml_tensor, GGML_MAX_SRC> sources_;
};

}  // namespace shardscope::shard
