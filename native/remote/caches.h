#pragma once

#include "ggml-backend.h"

namespace shardscope::remote {

/// ggml's RPC backend has two caches that hold only while a connection serves one context. Ours serve many.
///
/// - A worker's graphs: see kept_graphs.h.
/// - A result's size is remembered without its sources. But CUDA's attention needs more room for a quantised or longer
///   cache, and would write past what an earlier context was given.
void make_caches_safe(ggml_backend_dev_t device);

/// Lets go of what is known of a device's graphs. Any that run again are sent again.
void forget_graphs(ggml_backend_dev_t device);

}  // namespace shardscope::remote
