#include "shard/tap.h"

#include <algorithm>

#include "shard/audit.h"
#include "shard/executor/team.h"

namespace shardscope::shard {
namespace {

constexpr size_t kSampleSize = 16;

/// A weight may take gigabytes as floats, so what is contiguous is read in pieces.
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

Summary run_and_read(Team& team, const Program& program, int node, int device, const Crew::Meet& meet) {
  MemberBackend& backend = team.backends[device];
  const MemberGraph& member = program.members[device];
  int pause = 0;
  while (pause < member.size() && member.origin(pause) <= node) ++pause;
  // An exchange that follows the node either ends its summands, or writes its result back to where it belongs.
  const int due = program.decisions[node].state.is_partial() ? pause : pause + 1;

  std::optional<Summary> summary;
  const auto read = [&] {
    backend.wait();
    if (!summary) summary = summarize(*program.shards[node][device]);
  };
  for (const Step& step : program.steps) {
    if (const auto* stretch = std::get_if<Compute>(&step)) {
      const auto [begin, end] = stretch->ranges[device];
      const int cut = std::clamp(pause, begin, end);
      backend.start(member.view(begin, cut));
      if (end >= due) read();
      backend.start(member.view(cut, end));
    } else {
      backend.wait();
      team.transport.exchange(program, step, device, meet);
    }
  }
  read();
  return summary.value_or(Summary());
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

void run_tapped(const Setup& setup, const std::shared_ptr<const Program>& program, std::vector<Upload> inputs,
                Tap& tap) {
  // A stalled thread outlives this call, so the job owns all that it uses.
  const auto team = std::make_shared<Team>(setup);
  const auto summaries = std::make_shared<std::vector<Summary>>(setup.devices());
  Crew(setup.names(), setup.stall_timeout)
      .run([team, summaries, program, node = tap.node, inputs = std::move(inputs)](int device, const Crew::Meet& meet) {
        for (const Upload& input : inputs) team->fetch(input, device);
        (*summaries)[device] = run_and_read(*team, *program, node, device, meet);
      });
  tap.summaries = *summaries;
}

}  // namespace shardscope::shard
