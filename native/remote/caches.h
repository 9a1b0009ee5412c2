#pragma once

#include "ggml-backend.h"

namespace shardscope::remote {

/// ggml's RPC backend has two caches that hold only while a connection serves one context. Ours serve many.
///
/// - A worker forgets its graphs whenever a buffer is freed, and hangs up on a client that then names one. Nothing
///   tells us of a free in time, so each graph is sent anew.
/// - A result's size is remembered without its sources. But CUDA's attention needs more room for a quantised or longer
///   cache, and would write past what an earlier context was given.
void make_caches_safe(ggml_backend_dev_t device);

}  // namespace shardscope::remote
