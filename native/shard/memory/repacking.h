#pragma once

#include <vector>

#include "ggml-backend.h"

namespace shardscope::shard {

/// Returns the CPU's buffer types that rearrange quantised rows for its kernels. A tensor in such a buffer must be
/// written whole, and cannot be read back.
std::vector<ggml_backend_buffer_type_t> repacking_types(ggml_backend_dev_t device);

/// The buffer type in which a device multiplies by this matrix fastest.
ggml_backend_buffer_type_t buffer_type_for_matrix(ggml_backend_dev_t device, const ggml_tensor& matrix);

}  // namespace shardscope::shard
