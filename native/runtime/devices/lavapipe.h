#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Keeps Mesa's software Vulkan from crashing after ggml has replaced a scratch buffer. Other devices are left alone.
///
/// ggml reuses descriptor sets, and writes only the bindings that a shader has. An unused binding may therefore name a
/// destroyed buffer. Vulkan allows that, but Mesa 22 takes a reference to the buffer and frees it twice. After this
/// call, each write fills all bindings of a set.
void fill_descriptor_sets_if_lavapipe(ggml_backend_dev_t device);

}  // namespace shardscope::runtime
