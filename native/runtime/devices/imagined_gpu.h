#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Stands for any graphics card in a dry run. It takes every operation, repacks nothing, and has no memory to give.
ggml_backend_dev_t imagined_gpu();

}  // namespace shardscope::runtime
