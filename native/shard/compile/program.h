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

/// A tensor's shards, by device.
using Shards = std::vector<ggml_tensor*>;

struct Program;

/// The nodes between two collectives. Each device runs a range of its own graph.
struct Segment {
  std::vector<std::pair<int, int>> ranges;
  int end_node;        ///< After the segment, all nodes before this one are computed.
  uint64_t first_uid;  ///< Each device gets its own uid, since two devices may be on one worker.

  ggml_cgraph graph(const Program& program, int device) const;
};

/// Replaces each device's summand by the sum of all.
struct AllReduce {
  int node;
  int user;  ///< The first node that needs the sum, if there is one in this graph.
  Shards shards;
  std::string reason;

  size_t count() const { return size_t(ggml_nelements(shards.front())); }
  std::vector<float*> addresses() const;
};

/// Copies a node's value into another state, by an all-gather or by a local slice.
struct Convert {
  int node;
  int user;
  Shards from;
  Pattern have;
  Shards to;
  Pattern need;
  bool gathers;  ///< Otherwise each device only slices what it has.
  std::string reason;

  /// If set, the values are flat indices into a tensor with this pattern. They become indices into the device's shard.
  std::optional<Pattern> rebase;
};

/// A program is a list of these.
using Instruction = std::variant<Segment, AllReduce, Convert>;

/// A compiled graph. The executor runs it, the tests check it and the inspector shows it. It is immutable, and refers
/// to nothing of llama.cpp's.
struct Program {
  explicit Program(Graph captured) : graph(std::move(captured)) {}

  Graph graph;
  std::vector<Decision> decisions;  ///< By node.
  std::vector<Shards> shards;       ///< By node; none for a host node or a detached view.
  std::vector<Instruction> instructions;
  std::vector<MemberGraph> members;

  /// The state of the last root at each compute address. A later graph or the host may need it.
  std::vector<std::pair<int, State>> results;

  std::set<StagingBuffer*> staging_buffers;  ///< For the compute memory that it uses.
  const Memory* memory = nullptr;            ///< Identifies the shard device.
  /// All shards except those of weights and caches, which their storage owns.
  TensorPool tensors;
  std::set<Scratch::Slot> scratch;
};

/// Prints a line for each node that runs and for each collective, such as `ffn_out = MUL_MAT: partial (row-parallel)`.
std::string to_text(const Program& program);

/// Such as `split 64:0 64:1`.
std::string to_text(const State& state);

}  // namespace shardscope::shard
