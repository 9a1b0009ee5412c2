#pragma once

#include <unordered_map>

#include "shard/devices/setup.h"
#include "shard/split/graph.h"

// ggml's allocator lays out compute memory, since it knows when each tensor dies. A result that will be split asks it
// only for the size of its largest shard. The whole tensor may then seem to overlap its neighbours. That is harmless,
// since nothing reads or writes at our buffers' own addresses.

namespace shardscope::shard {

class Memory;

/// The memory for a result that will be split. Every other tensor gets its full size.
struct ResultSize {
  Pattern pattern;
  size_t bytes;  ///< On each device.

  /// A new tensor has none, even at the address of an old one.
  static const ResultSize* of(const ggml_tensor& root) { return static_cast<const ResultSize*>(root.extra); }
};

/// Returns a tensor's size in each device's compute memory, including any padding or scratch space that a member adds.
size_t bytes_per_device(const Setup& setup, const ggml_tensor& root);

/// Owns the result sizes for one scheduler's graphs.
class ResultSizes {
 public:
  ResultSizes(const Setup& setup, const Memory& memory) : setup_(setup), memory_(memory) {}

  /// Sizes the split results of a graph that is about to be allocated. A step's graphs must come in order.
  void assign(const ggml_cgraph& graph);

 private:
  Location locate(const ggml_tensor& root) const;
  void widen_sources(const ggml_tensor& result);

  const Setup& setup_;
  const Memory& memory_;
  /// llama.cpp recycles the keys, which bounds their number.
  std::unordered_map<const ggml_tensor*, ResultSize> sizes_;
};

}  // namespace shardscope::shard
