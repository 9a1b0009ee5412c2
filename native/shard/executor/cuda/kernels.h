#pragma once

// Shared with the kernels, which are compiled without any library's headers.

namespace shardscope::shard::cuda {

constexpr unsigned kMostOperands = 16;

/// `shardscope_sum` writes the sum of the sources, taken in order, to every target. `shardscope_copy` writes the first
/// source, bit for bit: an addition would change the words of an input that look like a NaN.
struct KernelArguments {
  const void* sources[kMostOperands];
  void* targets[kMostOperands];
  unsigned source_count;
  unsigned target_count;
  unsigned long long words;  ///< Of four bytes each.
  unsigned long long quads;  ///< How many groups of four go at once, which needs every address to be a multiple of 16.
};

}  // namespace shardscope::shard::cuda
