#include "shard/executor/segment_runner.h"

namespace shardscope::shard {

SegmentRunner::SegmentRunner(const Program& program, DeviceGroup& group) : program_(program), group_(group) {
  sums_.reserve(program.instructions.size());
  for (const Instruction& instruction : program.instructions) {
    const auto* reduce = std::get_if<AllReduce>(&instruction);
    sums_.push_back(reduce ? group.reducer->prepare(reduce->shards) : nullptr);
  }
}

void SegmentRunner::run(int device, const Barrier& barrier) const {
  run(device, barrier, [&](const Segment& segment) { backend(device).start(segment.graph(program_, device)); });
}

void SegmentRunner::run(int device, const Barrier& barrier, const std::function<void(const Segment&)>& start) const {
  for (size_t instruction = 0; instruction < program_.instructions.size(); ++instruction) {
    if (const auto* segment = std::get_if<Segment>(&program_.instructions[instruction])) {
      start(*segment);
    } else {
      exchange(instruction, device, barrier);
    }
  }
  backend(device).wait();
}

std::vector<Span> SegmentRunner::time(int device, const Barrier& barrier) const {
  const MemberGraph& member = program_.members[device];
  std::vector<Span> spans;
  const auto measure = [&](size_t instruction, int node, const auto& work) {
    const Span::Time begin = Span::Clock::now();
    work();
    backend(device).wait();
    spans.push_back({&program_, device, int(instruction), node, begin, Span::Clock::now()});
  };

  backend(device).wait();
  for (size_t instruction = 0; instruction < program_.instructions.size(); ++instruction) {
    if (const auto* segment = std::get_if<Segment>(&program_.instructions[instruction])) {
      for (auto [at, end] = segment->ranges[device]; at < end; ++at) {
        const ggml_cgraph one = member.view(at, at + 1);
        if (!ggml_op_is_empty(one.nodes[0]->op))
          measure(instruction, member.origin(at), [&] { backend(device).start(one); });
      }
    } else {
      measure(instruction, kNoNode, [&] { exchange(instruction, device, barrier); });
    }
  }
  return spans;
}

void SegmentRunner::exchange(size_t instruction, int device, const Barrier& barrier) const {
  if (sums_[instruction]) return sums_[instruction](device, barrier);
  backend(device).wait();
  group_.converter.convert(program_, std::get<Convert>(program_.instructions[instruction]), device, barrier);
}

}  // namespace shardscope::shard
