#pragma once

#include "ggml-backend.h"

namespace shardscope::remote {

/// Makes two caches of ggml's RPC backend safe for a connection that serves several contexts.
///
/// One holds a worker's graphs: see kept_graphs.h. The other holds the sizes of results, and ignores their sources.
/// CUDA's attention needs more memory for a quantised or longer KV cache, and would overrun an earlier context's size.
void make_caches_safe(ggml_backend_dev_t device);

/// Forgets a device's graphs. A graph that runs again is then sent again.
void forget_graphs(ggml_backend_dev_t device);

}  // namespace shardscope::remote
