#pragma once

#include "support/sketch.h"

namespace shardscope::test {

/// Thirty random operations, with views of views, writes in place and empty tensors among them.
ggml_tensor* random_graph(Sketch& s);

/// The setup, with weights that get seeded random patterns.
shard::Setup with_random_plan(shard::Setup setup, unsigned seed);

}  // namespace shardscope::test
