#pragma once

#include <vector>

#include "ggml-backend.h"

namespace shardscope::shard {

/// The CPU has buffer types that rearrange quantised rows for its kernels. A tensor in one of those can only be written
/// whole, and never read back.
std::vector<ggml_backend_buffer_type_t> repacking_types(ggml_backend_dev_t device);

/// The buffer type in which a device multiplies by this matrix fastest.
ggml_backend_buffer_type_t buffer_type_for_matrix(ggml_backend_dev_t device, const ggml_tensor& matrix);

}  // namespace shardscope::shard
