#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "llama.h"

// A recurrent layer folds every token into one state. Unlike a KV cache, that cannot be cut at an earlier token, only
// be replaced by a copy that was taken there.

namespace shardscope::runtime {

using RecurrentState = std::vector<uint8_t>;

std::string architecture_of(const llama_model* model);

bool has_recurrent_state(const llama_model* model);

/// Leaves out the KV cache, so it is empty for a model that has nothing else.
RecurrentState save_state(llama_context* context);
bool restore_state(llama_context* context, const RecurrentState& state);

}  // namespace shardscope::runtime
