#include "shard/compile/program.h"

#include "shard/split/plan.h"

namespace shardscope::shard {

ggml_cgraph Segment::graph(const Program& program, int device) const {
  ggml_cgraph graph = program.members[device].view(ranges[device].first, ranges[device].second);
  graph.uid = first_uid + device;
  return graph;
}

std::vector<float*> AllReduce::addresses() const {
  std::vector<float*> addresses;
  addresses.reserve(shards.size());
  for (const ggml_tensor* shard : shards) addresses.push_back(static_cast<float*>(shard->data));
  return addresses;
}

std::string to_text(const Program& program) {
  std::string text;
  int next = 0;
  for (const Instruction& instruction : program.instructions) {
    if (const auto* segment = std::get_if<Segment>(&instruction)) {
      for (; next < segment->end_node; ++next) {
        const Node& node = program.graph[next];
        const Decision& decision = program.decisions[next];
        if (!node.runs) continue;
        text += std::string(node.tensor.name) + " = " + ggml_op_desc(&node.tensor) + ": " + to_text(decision.state) +
                " (" + decision.rule + ")\n";
      }
    } else if (const auto* reduce = std::get_if<AllReduce>(&instruction)) {
      text += std::string("all-reduce ") + program.graph[reduce->node].tensor.name + "\n";
    } else {
      const auto& convert = std::get<Convert>(instruction);
      text +=
          (convert.gathers ? "all-gather " : "slice ") + std::string(program.graph[convert.node].tensor.name) + "\n";
    }
  }
  return text;
}

std::string to_text(const State& state) {
  return name_of(state.kind) + (state.kind == State::Kind::split ? " " + to_text(state.pattern) : "");
}

}  // namespace shardscope::shard
