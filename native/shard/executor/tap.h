#pragma once

#include <cmath>
#include <vector>

#include "shard/executor/segment_runner.h"

// Reads a node's value in the middle of a program. llama.cpp's `cb_eval` would cut the graph there instead, which
// changes the program, and reduces a partial node before anyone sees its summands.

namespace shardscope::shard {

/// One device's part of a value.
struct Summary {
  size_t elements = 0;
  size_t nans = 0;
  size_t infinities = 0;
  std::vector<float> sample;  ///< The first elements.

  // Of the finite elements.
  float min = INFINITY;
  float max = -INFINITY;
  double sum = 0;

  void add(const std::vector<float>& values);
};

struct Tap {
  size_t program;  ///< Counted from the start of the recording.
  int node;
  std::vector<Summary> summaries;  ///< By device, once that program has run.
};

/// As `SegmentRunner::run`, with a pause when the node has its value as computed.
Summary run_tapped(const SegmentRunner& runner, int node, int device, const Barrier& barrier);

}  // namespace shardscope::shard
