#include "shard/executor/host_transport.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "shard/layout.h"
#include "shard/memory/transfer.h"

namespace shardscope::shard {
namespace {

/// Small enough to stay in the first-level cache while every device's summand is added.
constexpr size_t kSumBlock = 1024;

template <typename Index>
void rebase(std::vector<char>& packed, const Pattern& target, int device) {
  for (size_t at = 0; at < packed.size(); at += sizeof(Index)) {
    Index index = 0;
    std::memcpy(&index, &packed[at], sizeof index);
    if (index < 0 || !holds(target.run_at(index).owner, device)) {
      throw Error("index " + std::to_string(index) + " of a transposed cache lies in another device's shard");
    }
    index = Index(target.held_before(device, index));
    std::memcpy(&packed[at], &index, sizeof index);
  }
}

}  // namespace

void sum_in_place(const std::vector<float*>& summands, Range range) {
  std::array<float, kSumBlock> sum;
  for (size_t begin = range.begin; begin < range.end; begin += kSumBlock) {
    const size_t size = std::min(kSumBlock, range.end - begin);
    std::copy_n(summands.front() + begin, size, sum.begin());
    for (auto summand = summands.begin() + 1; summand != summands.end(); ++summand) {
      for (size_t index = 0; index < size; ++index) sum[index] += (*summand)[begin + index];
    }
    for (float* summand : summands) std::copy_n(sum.begin(), size, summand + begin);
  }
}

void HostTransport::exchange(const Program& program, const Step& step, int device, const Crew::Meet& meet) {
  if (const auto* reduce = std::get_if<AllReduce>(&step)) return all_reduce(*reduce, device, meet);
  const auto& conversion = std::get<Convert>(step);
  convert(conversion, program.graph[conversion.node].tensor, device, meet);
}

void HostTransport::all_reduce(const AllReduce& step, int device, const Crew::Meet& meet) {
  ggml_tensor* shard = step.shards[device];
  const size_t count = step.count();
  const bool is_staged = !ggml_backend_buffer_is_host(shard->buffer);
  Lane& own = lanes_[device];
  if (is_staged) {
    own.staged.resize(count);
    ggml_backend_tensor_get(shard, own.staged.data(), 0, count * sizeof(float));
  }
  summands_[device] = is_staged ? own.staged.data() : static_cast<float*>(shard->data);
  meet();
  sum_in_place(summands_, Range{0, count}.part(device, int(lanes_.size())));
  meet();
  if (is_staged) ggml_backend_tensor_set(shard, own.staged.data(), 0, count * sizeof(float));
}

void HostTransport::convert(const Convert& step, const ggml_tensor& node, int device, const Crew::Meet& meet) {
  const auto size = int64_t(dense_bytes(node));
  const ByteRange have{in_bytes(step.have, node.type), 0, size};
  const ByteRange need{in_bytes(step.need, node.type), 0, size};
  std::vector<char>& packed = lanes_[device].packed;
  std::vector<char>& whole = lanes_[step.gathers ? 0 : device].whole;

  read_dense(*step.from[device], packed);
  if (!step.gathers || device == 0) whole.resize(std::max(whole.size(), size_t(size)));
  if (step.gathers) meet();
  have.unpack(device, packed.data(), whole.data(), step.gathers);
  if (step.gathers) meet();
  packed.resize(need.local_size(device));
  need.pack(device, whole.data(), packed.data());
  if (step.gathers) meet();

  if (step.rebase) (node.type == GGML_TYPE_I64 ? rebase<int64_t> : rebase<int32_t>)(packed, *step.rebase, device);
  if (!packed.empty()) ggml_backend_tensor_set(step.to[device], packed.data(), 0, packed.size());
}

}  // namespace shardscope::shard
