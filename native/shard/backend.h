#pragma once

#include "shard/memory/memory.h"
#include "shard/setup.h"

namespace shardscope::shard {

/// A ggml backend of our device, with its own threads and programs. llama.cpp makes one per context.
ggml_backend_t create_backend(const Setup& setup, Memory& memory);

}  // namespace shardscope::shard
