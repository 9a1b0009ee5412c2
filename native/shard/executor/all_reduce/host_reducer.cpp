#include "shard/executor/all_reduce/host_reducer.h"

#include <algorithm>
#include <array>

namespace shardscope::shard {
namespace {

/// Small enough to stay in the first-level cache while every device's summand is added.
constexpr size_t kSumBlock = 1024;

}  // namespace

void sum_in_place(ggml_type type, const std::vector<void*>& summands, Range range) {
  const ggml_type_traits& traits = *ggml_get_type_traits(type);
  const bool is_f32 = type == GGML_TYPE_F32;
  std::array<float, kSumBlock> sum;
  std::array<float, kSumBlock> widened;
  for (size_t begin = range.begin; begin < range.end; begin += kSumBlock) {
    const size_t size = std::min(kSumBlock, range.end - begin);
    const auto block_of = [&](void* summand) -> void* {
      return static_cast<char*>(summand) + begin * traits.type_size;
    };
    const auto floats_of = [&](void* summand) {
      if (is_f32) return static_cast<float*>(block_of(summand));
      traits.to_float(block_of(summand), widened.data(), int64_t(size));
      return widened.data();
    };

    std::copy_n(floats_of(summands.front()), size, sum.begin());
    for (auto summand = summands.begin() + 1; summand != summands.end(); ++summand) {
      const float* terms = floats_of(*summand);
      for (size_t index = 0; index < size; ++index) sum[index] += terms[index];
    }
    for (void* summand : summands) {
      if (is_f32) {
        std::copy_n(sum.begin(), size, floats_of(summand));
      } else {
        traits.from_float_ref(sum.data(), block_of(summand), int64_t(size));
      }
    }
  }
}

Reducer::Sum HostReducer::prepare(const Shards& summands) {
  return [this, summands](int device, const Barrier& barrier) {
    const ggml_tensor& own = *summands[device];
    MemberBackend& backend = backends_[device];
    const bool is_staged = !ggml_backend_buffer_is_host(own.buffer);
    void* values = is_staged ? backend.start_read(own, 0, ggml_nbytes(&own)) : own.data;
    backend.wait();
    on_host_[device] = values;

    const Range all{0, size_t(ggml_nelements(&own))};
    if (all.size() <= kSmallSumValues) {
      barrier.wait([&] { sum_in_place(own.type, on_host_, all); });
    } else {
      barrier.wait();
      sum_in_place(own.type, on_host_, all.part(device, int(on_host_.size())));
      barrier.wait();
    }
    if (is_staged) backend.start_write(own, values, ggml_nbytes(&own));
  };
}

}  // namespace shardscope::shard
