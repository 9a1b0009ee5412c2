#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Starts llama.cpp with the CPU backend in `folder` that suits this processor best. Call it once, first.
void start(const std::string& folder);

/// Adds a backend, and gives those of its devices that can hold a model. No other thread may be using ggml.
std::vector<ggml_backend_dev_t> load_backend(const std::string& path);

/// The cores worth a compute thread: neither hyperthreads nor efficiency cores.
int count_cores();

}  // namespace shardscope::runtime
