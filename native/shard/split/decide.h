#pragma once

#include <array>
#include <functional>

#include "shard/split/capabilities.h"
#include "shard/split/graph.h"
#include "shard/split/state.h"

namespace shardscope::shard {

/// How one node is computed.
struct Decision {
  State state;            ///< As computed.
  const char* rule = "";  ///< What gave that state.

  /// Its users get the summands. Any other partial node is reduced at once.
  bool stays_partial = false;

  /// A view that no device can describe within its shard. Its root is gathered wherever it is used.
  bool is_detached = false;

  /// An operation in place that its destination's split does not suit: gather, compute, and write back.
  bool writes_back = false;

  bool rebases_indices = false;  ///< See `Factor`.

  /// The state that each source must be brought to. Only for a node that runs.
  std::vector<State> needs;

  int representative = kNoNode;  ///< The first node that was decided alike. See `DecisionCache`.

  /// The state that the node's users find.
  State settled() const { return stays_partial ? state : state.reduced(); }
};

using DecisionOf = std::function<const Decision&(int index)>;

/// A node's decision, as a pure function of the graph and of the decisions of its sources and its root.
/// Whatever it reads of them, `DecisionCache` must compare.
Decision decide(const Graph& graph, int index, const DecisionOf& decision_of, const Capabilities& devices);

/// A reduction happens in place, so it can wait only if all users will agree on whether it has happened.
bool may_stay_partial(const Graph& graph, int root);

/// Whether bringing a source to `need` takes data from other devices, beyond a reduction.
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
