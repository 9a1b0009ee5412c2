#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "shard/compile/member_graph.h"
#include "shard/memory/scratch.h"
#include "shard/split/decide.h"
#include "shard/split/graph.h"

namespace shardscope::shard {

/// A tensor on each device.
using Shards = std::vector<ggml_tensor*>;

struct Program;

/// Each device runs the next stretch of its own graph.
struct Segment {
  std::vector<std::pair<int, int>> ranges;
  int end_node;        ///< The nodes before this one have then been computed.
  uint64_t first_uid;  ///< Each device has its own, since two may be one worker.

  ggml_cgraph graph(const Program& program, int device) const;
};

/// Summands become their sum, in place.
struct AllReduce {
  int node;
  int user;  ///< The first node that needs the sum, if there is one in this graph.
  Shards shards;
  std::string reason;

  size_t count() const { return size_t(ggml_nelements(shards.front())); }
  std::vector<float*> addresses() const;
};

/// A copy of a node's value in another state.
struct Convert {
  int node;
  int user;
  Shards from;
  Pattern have;
  Shards to;
  Pattern need;
  bool gathers;  ///< Otherwise each device only slices what it has.
  std::string reason;

  /// The values are flat indices into a tensor with this pattern, and become indices into the device's shard.
  std::optional<Pattern> rebase;
};

using Instruction = std::variant<Segment, AllReduce, Convert>;

/// One graph, compiled: all that the executor runs, the tests check and the inspector shows. It refers to nothing of
/// llama.cpp's, and does not change.
struct Program {
  explicit Program(Graph captured) : graph(std::move(captured)) {}

  Graph graph;
  std::vector<Decision> decisions;  ///< By node.
  std::vector<Shards> shards;       ///< By node; none for a host node or a detached view.
  std::vector<Instruction> instructions;
  std::vector<MemberGraph> members;

  /// The last root at each compute address, whose state a later graph or the host may need.
  std::vector<std::pair<int, State>> results;

  std::set<StagingBuffer*> staging_buffers;  ///< Of the compute memory that it uses.
  const Memory* memory = nullptr;            ///< Tells which device the program is for.
  TensorPool tensors;                        ///< All but the shards of weights and caches, which are their storage's.
  std::set<Scratch::Slot> scratch;
};

/// A line per node that runs and per exchange, such as `ffn_out = MUL_MAT: partial (row-parallel)`.
std::string to_text(const Program& program);

/// Such as `split 64:0 64:1`.
std::string to_text(const State& state);

}  // namespace shardscope::shard
