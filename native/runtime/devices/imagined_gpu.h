#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// A generic GPU for dry runs. It accepts every operation, pipelines and offloads as a card does, and has no memory.
ggml_backend_dev_t imagined_gpu();

}  // namespace shardscope::runtime
