#include "shard/executor/tap.h"

#include <algorithm>

#include "shard/memory/floats.h"

namespace shardscope::shard {
namespace {

constexpr size_t kSampleSize = 16;

/// A weight may take gigabytes as floats, so a contiguous shard is read in pieces.
Summary summarize(const ggml_tensor& shard) {
  Summary summary;
  if (ggml_is_empty(&shard)) return summary;
  if (!ggml_is_contiguous(&shard)) {
    summary.add(read_floats(shard));
    return summary;
  }
  const size_t piece = ggml_type_size(shard.type) << 16;
  std::vector<char> bytes;
  for (size_t offset = 0; offset < ggml_nbytes(&shard); offset += piece) {
    bytes.resize(std::min(piece, ggml_nbytes(&shard) - offset));
    ggml_backend_tensor_get(&shard, bytes.data(), offset, bytes.size());
    summary.add(to_floats(shard.type, bytes));
  }
  return summary;
}

}  // namespace

void Summary::add(const std::vector<float>& values) {
  elements += values.size();
  for (const float value : values) {
    if (sample.size() < kSampleSize) sample.push_back(value);
    if (std::isfinite(value)) {
      min = std::min(min, value);
      max = std::max(max, value);
      sum += value;
    } else {
      ++(std::isnan(value) ? nans : infinities);
    }
  }
}

Summary run_tapped(const SegmentRunner& runner, int node, int device, const Barrier& barrier) {
  const Program& program = runner.program();
  MemberBackend& backend = runner.backend(device);
  const MemberGraph& member = program.members[device];
  int pause = 0;
  while (pause < member.size() && member.origin(pause) <= node) ++pause;
  // Read a partial node before the all-reduce that follows it. Read any other node after a possible write-back.
  const int due = program.decisions[node].state.is_partial() ? pause : pause + 1;

  std::optional<Summary> summary;
  const auto read = [&] {
    backend.wait();
    if (!summary) summary = summarize(*program.shards[node][device]);
  };
  runner.run(device, barrier, [&](const Segment& segment) {
    const auto [begin, end] = segment.ranges[device];
    const int cut = std::clamp(pause, begin, end);
    backend.start(member.view(begin, cut));
    if (end >= due) read();
    backend.start(member.view(cut, end));
  });
  read();
  return *summary;
}

}  // namespace shardscope::shard
