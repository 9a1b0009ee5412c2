#pragma once

#include <unordered_map>

#include "shard/devices/setup.h"
#include "shard/split/graph.h"

// Compute memory is laid out by ggml's allocator, which knows when each tensor dies. A result that will be split asks
// it for no more than its largest shard. The whole may then seem to overlap its neighbours, but nothing is ever read or
// written at our own addresses.

namespace shardscope::shard {

class Memory;

/// What is set aside for a result that will be split. Any other tensor gets room for all of it.
struct ResultSize {
  Pattern pattern;
  size_t bytes;  ///< On each device.

  /// A new tensor has none, even at the address of an old one.
  static const ResultSize* of(const ggml_tensor& root) { return static_cast<const ResultSize*>(root.extra); }
};

/// The bytes that each device has for a tensor in compute memory, with any padding or scratch space that a member adds.
size_t bytes_per_device(const Setup& setup, const ggml_tensor& root);

/// Owns the rooms of one scheduler's graphs.
class ResultSizes {
 public:
  ResultSizes(const Setup& setup, const Memory& memory) : setup_(setup), memory_(memory) {}

  /// Derives the states of a graph that is about to be allocated. A step's graphs must come in order.
  void assign(const ggml_cgraph& graph);

 private:
  Location locate(const ggml_tensor& root) const;
  void widen_sources(const ggml_tensor& result);

  const Setup& setup_;
  const Memory& memory_;
  std::unordered_map<const ggml_tensor*, ResultSize>
      sizes_;  ///< llama.cpp recycles the keys, which bounds their number.
};

}  // namespace shardscope::shard
