#pragma once

#include "ggml-backend.h"

namespace shardscope::shard {

/// The buffer type in which a device multiplies by this matrix fastest. The CPU has types that rearrange quantised
/// rows for its kernels; a tensor in one of those can only be written whole, and never read back.
ggml_backend_buffer_type_t buffer_type_for_matrix(ggml_backend_dev_t device, const ggml_tensor& matrix);

}  // namespace shardscope::shard
