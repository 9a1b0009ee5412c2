#pragma once

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Multiplies matrices on the device and on the CPU, and throws unless they agree. A backend that lists a device may
/// still abort at its first kernel, so this belongs in a process of its own.
void try_device(ggml_backend_dev_t device);

}  // namespace shardscope::runtime
