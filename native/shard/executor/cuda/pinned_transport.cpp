#include "shard/executor/cuda/pinned_transport.h"

#include "shard/error.h"

namespace shardscope::shard::cuda {
namespace {

/// A lane holds 4 MiB. A longer tensor goes in several pieces.
constexpr size_t kLaneWords = size_t{1} << 20;

/// Returns the summands that a device adds. It reads its own from device memory, and the others from their lanes.
Addresses summands_for(int device, const Addresses& shards, Addresses lanes) {
  lanes.resize(shards.size());
  lanes[device] = shards[device];
  return lanes;
}

}  // namespace

PinnedTransport::PinnedTransport(int devices, ggml_backend_buffer_type_t pinned)
    : devices_(devices),
      memory_(ggml_backend_buft_alloc_buffer(pinned, 2 * kLaneWords * (devices + 1) * sizeof(float))) {
  // ggml hands out ordinary memory when it cannot pin any.
  if (!memory_ || ggml_backend_buffer_get_type(memory_.get()) != pinned) throw Error("no host memory could be pinned");
}

Exchange PinnedTransport::all_reduce(const Addresses& shards, Range range) {
  Exchange exchange{{}, false};
  for (size_t begin = range.begin; begin < range.end; begin += kLaneWords) {
    Addresses rest = shards;
    for (float*& shard : rest) shard += begin;
    const size_t words = std::min(kLaneWords, range.end - begin);
    if (words > kSmallSumValues) {
      scatter_and_gather(rest, words, exchange);
    } else {
      sum_everywhere(rest, words, exchange);
    }
  }
  return exchange;
}

Exchange PinnedTransport::upload(const std::vector<Input>& inputs) const {
  Round round(devices_, false);
  for (int device = 0; device < devices_; ++device) {
    for (const Input& input : inputs)
      round.moves[device].push_back({{input.staged}, {input.shards[device]}, {0, input.words}});
  }
  return {{round}, false};
}

Addresses PinnedTransport::next_lanes() {
  current_set_ = 1 - current_set_;
  Addresses lanes(devices_ + 1);
  auto* base = static_cast<float*>(ggml_backend_buffer_get_base(memory_.get()));
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = base + (current_set_ * lanes.size() + lane) * kLaneWords;
  return lanes;
}

/// Two hops. Every device adds the same numbers in the same order, and so gets the same bits.
void PinnedTransport::sum_everywhere(const Addresses& shards, size_t words, Exchange& exchange) {
  const Addresses lanes = next_lanes();
  Round send(devices_, false);
  Round sum(devices_, true);
  for (int device = 0; device < devices_; ++device) {
    send.moves[device] = {{{shards[device]}, {lanes[device]}, {0, words}}};
    sum.moves[device] = {{summands_for(device, shards, lanes), {shards[device]}, {0, words}}};
  }
  exchange.rounds.insert(exchange.rounds.end(), {send, sum});
}

/// Three hops, but no device moves more than three times the tensor, however many there are.
void PinnedTransport::scatter_and_gather(const Addresses& shards, size_t words, Exchange& exchange) {
  const Addresses lanes = next_lanes();
  Round scatter(devices_, false);
  Round sum(devices_, true);
  Round gather(devices_, true);
  for (int device = 0; device < devices_; ++device) {
    const Range own = Range{0, words}.part(device, devices_);
    sum.moves[device] = {{summands_for(device, shards, lanes), {shards[device], lanes.back()}, own}};
    for (const Range others : {Range{0, own.begin}, Range{own.end, words}}) {
      scatter.moves[device].push_back({{shards[device]}, {lanes[device]}, others});
      gather.moves[device].push_back({{lanes.back()}, {shards[device]}, others});
    }
  }
  exchange.rounds.insert(exchange.rounds.end(), {scatter, sum, gather});
}

}  // namespace shardscope::shard::cuda
