#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Keeps Mesa's software Vulkan from crashing once ggml has replaced a scratch buffer. Other devices are left alone.
///
/// ggml reuses its descriptor sets, and writes only the bindings that a shader has, so a later binding may still name
/// a destroyed buffer. Vulkan allows that, but Mesa 22 takes a reference to the buffer and then frees it a second time.
/// After this, each write fills all of a set's bindings.
void fill_descriptor_sets_if_lavapipe(ggml_backend_dev_t device);

}  // namespace shardscope::runtime
