#include "shard/slice.h"

namespace shardscope::shard {
namespace {

/// As many as a fused projection has segments.
constexpr size_t kMostCopies = 4;

}  // namespace

std::optional<std::vector<SliceCopy>> slice_copies(const ggml_tensor& whole, const Pattern& need, int device) {
  if (ggml_blck_size(whole.type) > 1 || !ggml_is_contiguous(&whole)) return std::nullopt;
  const int64_t elements = ggml_nelements(&whole);
  const int64_t period = !need.is_uniform() && elements % need.period() == 0 ? need.period() : elements;
  const size_t size = ggml_type_size(whole.type);
  const auto layout = [&](int64_t begin, int64_t length, int64_t pitch) {
    const size_t plane = elements / period * pitch * size;
    return ShardLayout{{length, elements / period, 1, 1}, {size, pitch * size, plane, plane}, begin * size};
  };

  std::vector<SliceCopy> copies;
  need.for_each_run(0, period, [&](int64_t begin, int64_t end, Owner owner) {
    if (!holds(owner, device)) return;
    copies.push_back({layout(begin, end - begin, period),
                      layout(need.held_before(device, begin), end - begin, need.held_before(device, period))});
  });
  return copies.size() <= kMostCopies ? std::optional(copies) : std::nullopt;
}

}  // namespace shardscope::shard
