#include "shard/compile/lower.h"

#include <cstring>
#include <unordered_map>
#include <utility>

#include "shard/compile/shard_maker.h"
#include "shard/error.h"
#include "shard/memory/result_sizes.h"
#include "shard/split/derive.h"
#include "shard/split/layout.h"
#include "shard/split/rules.h"

namespace shardscope::shard {
namespace {

/// ggml names a view of an unnamed tensor " (view)".
std::string label(const ggml_tensor& tensor) {
  return tensor.name[0] == ' ' || tensor.name[0] == '\0' ? std::string("an unnamed ") + ggml_op_desc(&tensor)
                                                         : tensor.name;
}

class Lowering {
 public:
  Lowering(Program& program, const Setup& setup, Scratch& scratch)
      : program_(program),
        graph_(program.graph),
        setup_(setup),
        maker_(program, setup, scratch),
        starts_(setup.devices()),
        is_reduced_(graph_.size()) {}

  void run() {
    program_.shards.resize(graph_.size());
    program_.members.resize(setup_.devices());
    for (current_ = 0; current_ < graph_.size(); ++current_) {
      if (graph_[current_].location.kind == MemoryKind::host) continue;
      const ResultSize* sized = ResultSize::of(graph_[current_].tensor);
      if (sized && sized->pattern != pattern(current_))
        throw Error(describe_current() + " was given room for another split");
      program_.shards[current_] = maker_.own(current_);
      if (graph_[current_].runs) {
        lower_operation();
      } else {
        lower_view();
      }
    }
    close_segment();
    for (MemberGraph& member : program_.members) member.finish();
    collect_results();
  }

  int current() const { return current_; }

 private:
  const Decision& decision(int index) const { return program_.decisions[index]; }
  const Pattern& pattern(int index) const { return decision(index).state.pattern; }

  /// Views compute nothing, but kernels look for them in the patterns that they fuse.
  void lower_view() {
    const Node& node = graph_[current_];
    const Shards& shards = program_.shards[current_];
    if (node.is_given || !ggml_op_is_empty(node.tensor.op) || shards.empty()) return;
    const Shards& sources = program_.shards[node.sources[0]];
    for (int device = 0; device < setup_.devices(); ++device) {
      if (ggml_is_empty(shards[device])) continue;
      shards[device]->src[0] = sources.empty() ? shards[device]->view_src : sources[device];
      emit(device, *shards[device]);
    }
  }

  void lower_operation() {
    const Node& node = graph_[current_];
    const Decision& chosen = decision(current_);
    next_slot_ = 0;

    const Shards whole_root = chosen.writes_back ? gathered(node.root) : Shards{};
    const Shards whole_results = chosen.writes_back ? maker_.view_of_whole(whole_root, node.tensor) : Shards{};
    const Shards& results = chosen.writes_back ? whole_results : program_.shards[current_];
    const auto connect = [&](size_t slot, const Shards& sources) {
      for (int device = 0; device < setup_.devices(); ++device) results[device]->src[slot] = sources[device];
    };
    for (size_t slot = 0; slot < chosen.needs.size(); ++slot) {
      const int source = node.sources[slot];
      if (source == kNoNode) continue;
      if (source == current_) {
        connect(slot, results);
      } else if (chosen.writes_back && graph_[source].root == node.root) {
        connect(slot, maker_.view_of_whole(whole_root, graph_[source].tensor));
      } else if (const auto copy = bring(source, chosen.needs[slot], chosen.rebases_indices && slot == 1)) {
        connect(slot, *copy);
      } else {
        connect(slot, program_.shards[source]);
      }
    }

    for (int device = 0; device < setup_.devices(); ++device) emit_operation(device, *results[device]);
    if (chosen.writes_back) {
      add(Convert{node.root, current_, whole_root, {}, program_.shards[node.root], pattern(node.root), false});
    }
    if (chosen.state.is_partial() && !chosen.stays_partial) reduce(current_);
  }

  void emit_operation(int device, ggml_tensor& result) {
    if (ggml_is_empty(&result)) return;
    const bool has_no_terms = decision(current_).state.is_partial() && ggml_is_empty(result.src[0]);
    emit(device, result);
    if (has_no_terms) {
      // This device's summand is zero. It must be written, since the memory may hold a NaN.
      result.op = GGML_OP_FILL;
      std::memset(result.op_params, 0, sizeof result.op_params);
      std::fill(std::begin(result.src), std::end(result.src), nullptr);
      result.src[0] = maker_.own(current_)[device];
    } else if (device != 0 && decision(current_).state.is_partial() && adds_bias(result)) {
      // Only the first device adds the bias, so that it enters the sum once. The others copy their summands.
      const float factor_and_offset[] = {1, 0};
      result.op = GGML_OP_SCALE;
      std::memcpy(result.op_params, factor_and_offset, sizeof factor_and_offset);
      std::fill(std::begin(result.src) + 1, std::end(result.src), nullptr);
    }
    if (!ggml_backend_dev_supports_op(setup_.members[device].device, &result)) {
      throw Error(setup_.members[device].name + " cannot run its part of " + describe_current(),
                  {{}, setup_.members[device].name});
    }
  }

  void emit(int device, ggml_tensor& shard) {
    const Node& node = graph_[current_];
    shard.op = node.tensor.op;
    std::memcpy(shard.op_params, node.tensor.op_params, sizeof shard.op_params);
    shard.flags = GGML_TENSOR_FLAG_COMPUTE | (node.escapes ? GGML_TENSOR_FLAG_OUTPUT : 0);
    program_.members[device].add(&shard, current_, int(node.users.size()));
    if (node.runs) segment_end_ = current_ + 1;
  }

  /// Converts a source to the state that the current node needs. Returns the converted copy, if one is needed.
  std::optional<Shards> bring(int source, const State& need, bool rebases) {
    const Node& node = graph_[source];
    if (node.location.kind == MemoryKind::host)
      throw Error(describe_current() + " reads memory that is not on its devices");
    if (decision(source).settled().is_partial() && !need.is_partial()) reduce(node.root);

    if (!decision(source).is_detached && pattern(source) == need.pattern && !rebases) return std::nullopt;

    // Some operations read the order of the strides as a format, so a dense copy would be wrong for them.
    const bool keeps_strides = need.pattern.is_whole() && !pattern(source).is_whole() && ggml_is_permuted(&node.tensor);
    const bool gathers_root = keeps_strides || decision(source).is_detached;
    Shards shards = gathers_root ? maker_.view_of_whole(gathered(node.root), node.tensor) : program_.shards[source];
    if ((keeps_strides || pattern(source) == need.pattern) && !rebases) return shards;
    return converted(source, shards, need.pattern, rebases ? std::optional(pattern(current_)) : std::nullopt);
  }

  Shards gathered(int root) { return converted(root, program_.shards[root], Pattern(), std::nullopt); }

  Shards converted(int index, const Shards& from, const Pattern& need, std::optional<Pattern> rebase) {
    if (graph_[index].location.is_repacked) throw Error(describe_current() + " needs a copy of a repacked matrix");
    Shards to = maker_.in_scratch(index, need, next_slot_++);
    if (pattern(index).is_whole() && !rebase && slice_on_devices(from, to, need)) return to;
    const bool gathers = !covers(pattern(index), need);
    add(Convert{index, current_, from, pattern(index), to, need, gathers,
                gathers ? "no rule divides " + describe_current() : "", std::move(rebase)});
    return to;
  }

  /// Slices with copy nodes on the devices, so that none has to wait for the host.
  bool slice_on_devices(const Shards& from, const Shards& to, const Pattern& need) {
    const std::optional<std::vector<Shards>> copies = maker_.slice(from, to, need);
    if (!copies) return false;
    for (int device = 0; device < setup_.devices(); ++device) {
      for (ggml_tensor* copy : (*copies)[device]) program_.members[device].add(copy, current_, 1);
    }
    segment_end_ = current_;
    return true;
  }

  void reduce(int root) {
    if (is_reduced_[root]) return;
    is_reduced_[root] = true;
    const std::vector<int>& users = graph_[root].users;
    const int user = root != current_ ? current_ : users.empty() ? kNoNode : users.front();
    const std::string name = user == kNoNode ? "what follows the graph" : label(graph_[user].tensor);
    add(AllReduce{root, user, program_.shards[root], name + " needs the sum of the devices' summands"});
  }

  void add(Instruction exchange) {
    close_segment();
    program_.instructions.push_back(std::move(exchange));
  }

  void close_segment() {
    if (segment_end_ == kNoNode) return;
    Segment segment{{}, std::exchange(segment_end_, kNoNode), new_graph_uid(setup_.devices())};
    for (int device = 0; device < setup_.devices(); ++device) {
      const int end = program_.members[device].size();
      segment.ranges.emplace_back(std::exchange(starts_[device], end), end);
    }
    program_.instructions.emplace_back(std::move(segment));
  }

  void collect_results() {
    std::unordered_map<const void*, int> last_at;
    for (int index = 0; index < graph_.size(); ++index) {
      if (graph_[index].runs && graph_[index].root == index) last_at[graph_[index].tensor.data] = index;
    }
    for (const auto& [address, index] : last_at) {
      program_.results.emplace_back(index, is_reduced_[index] ? State{} : decision(index).state);
    }
  }

  std::string describe_current() const {
    const Node& node = graph_[current_];
    std::string sources;
    for_each_source(graph_, current_, [&](int /*slot*/, int source) {
      const Decision& have = decision(source);
      sources += (sources.empty() ? "" : ", ") + label(graph_[source].tensor) + ": " +
                 (have.is_detached ? have.rule : name_of(have.settled().kind));
    });
    return label(node.tensor) + " = " + ggml_op_desc(&node.tensor) + "(" + sources + ")";
  }

  Program& program_;
  const Graph& graph_;
  const Setup& setup_;
  ShardMaker maker_;

  int current_ = 0;
  size_t next_slot_ = 0;
  std::vector<int> starts_;    ///< Where each device's open segment starts.
  int segment_end_ = kNoNode;  ///< Past the open segment's last operation, if it has one.
  std::vector<bool> is_reduced_;
};

}  // namespace

std::shared_ptr<Program> compile(Graph graph, const Setup& setup, Scratch& scratch) {
  auto program = std::make_shared<Program>(std::move(graph));
  program->memory = &scratch.memory();
  program->decisions = derive(program->graph, setup.capabilities());
  Lowering lowering(*program, setup, scratch);
  try {
    lowering.run();
  } catch (const Error& error) {
    throw LoweringError(error, program, lowering.current());
  }
  return program;
}

}  // namespace shardscope::shard
