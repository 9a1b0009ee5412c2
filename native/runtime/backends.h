#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Starts llama.cpp with the ggml backends in `folder`. Call it once, first.
void load_backends(const std::string& folder);

std::vector<ggml_backend_dev_t> list_devices();

/// Stands for any graphics card in a dry run. It takes every operation, repacks nothing, and has no memory to give.
ggml_backend_dev_t imagined_gpu();

/// The cores worth a compute thread: neither hyperthreads nor efficiency cores.
int count_cores();

inline bool is_cpu(ggml_backend_dev_t device) {
  return ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU;
}

}  // namespace shardscope::runtime
