#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace shardscope::runtime {

/// Starts llama.cpp with the CPU backend in `folder` that suits this processor best. Call it once, first.
void start(const std::string& folder);

/// Loads a backend, and returns its devices that can hold a model. No other thread may be using ggml.
std::vector<ggml_backend_dev_t> load_backend(const std::string& path);

/// Counts the cores that are worth a compute thread. Hyperthreads and efficiency cores do not count.
int count_cores();

}  // namespace shardscope::runtime
