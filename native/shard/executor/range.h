#pragma once

#include <algorithm>
#include <cstddef>

#include "ggml.h"

namespace shardscope::shard {

/// A range of a tensor's elements.
struct Range {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }

  /// Returns one of `count` nearly equal parts. Cuts fall between cache lines, so the last part may be empty.
  Range part(int index, int count) const {
    constexpr size_t kFloatsPerCacheLine = 32;  // Apple's lines have 128 bytes, and x86 fetches its own in pairs.
    const size_t length = GGML_PAD((size() + count - 1) / count, kFloatsPerCacheLine);
    return {std::min(end, begin + index * length), std::min(end, begin + (index + 1) * length)};
  }
};

}  // namespace shardscope::shard
