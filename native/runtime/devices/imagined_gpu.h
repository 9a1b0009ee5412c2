#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// A generic GPU for dry runs. It accepts every operation, repacks nothing, and has no memory.
ggml_backend_dev_t imagined_gpu();

}  // namespace shardscope::runtime
