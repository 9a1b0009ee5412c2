#pragma once

#include <cmath>
#include <vector>

#include "shard/executor/segment_runner.h"

// Reads a node's value in the middle of a program. llama.cpp's `cb_eval` would cut the graph there instead. That would
// change the program, and reduce a partial node before its summands could be read.

namespace shardscope::shard {

/// Statistics of one device's shard.
struct Summary {
  size_t elements = 0;
  size_t nans = 0;
  size_t infinities = 0;
  std::vector<float> sample;  ///< The first elements.

  // These three cover only the finite elements.
  float min = INFINITY;
  float max = -INFINITY;
  double sum = 0;

  void add(const std::vector<float>& values);
};

/// A request to read one node.
struct Tap {
  size_t program;  ///< Counted from the start of the recording.
  int node;
  std::vector<Summary> summaries;  ///< By device, once that program has run.
};

/// Like `SegmentRunner::run`, but it pauses to read the node's value as computed.
Summary run_tapped(const SegmentRunner& runner, int node, int device, const Barrier& barrier);

}  // namespace shardscope::shard
