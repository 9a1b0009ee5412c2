#include "plugin/random_pattern.h"

#include <algorithm>

#include "shard/split/layout.h"

namespace shardscope::shard {

Pattern random_pattern(const ggml_tensor& tensor, int devices, std::mt19937& random) {
  // The extra value, past the last axis, means mirrored.
  const auto axis = int(random() % (ggml_n_dims(&tensor) + 1));
  if (axis == ggml_n_dims(&tensor)) return {};
  const Pattern along = random_split(tensor.ne[axis], axis == 0 ? ggml_blck_size(tensor.type) : 1, devices, random);
  return AxisSplit{axis, along}.flattened(Geometry::dense(tensor).extents);
}

Pattern random_split(int64_t extent, int64_t block, int devices, std::mt19937& random) {
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  int64_t blocks = extent / block;
  if (blocks % 2 == 0 && one_in(4)) blocks /= 2;

  const int parts = devices * (one_in(4) ? 2 : 1);
  std::vector<int64_t> ends(parts, blocks);
  std::generate(ends.begin(), ends.end() - 1, [&] { return int64_t(random() % (blocks + 1)); });
  std::sort(ends.begin(), ends.end());

  const bool overlaps = one_in(5);
  std::vector<Pattern::Run> runs;
  for (int part = 0; part < parts; ++part) {
    const DeviceMask second = overlaps && one_in(2) ? only(int(random() % devices)) : 0;
    runs.push_back(
        {(ends[part] - (part == 0 ? 0 : ends[part - 1])) * block, normalized(only(part % devices) | second, devices)});
  }
  return Pattern(runs);
}

}  // namespace shardscope::shard
