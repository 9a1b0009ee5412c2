#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "llama.h"

// A recurrent layer folds every token into one state. A KV cache can be cut at an earlier token, but that state cannot.
// It can only be replaced by a copy that was saved at that token.

namespace shardscope::runtime {

using RecurrentState = std::vector<uint8_t>;

std::string architecture_of(const llama_model* model);

bool has_recurrent_state(const llama_model* model);

/// Leaves out the KV cache, so the result is empty for a model without recurrent state.
RecurrentState save_state(llama_context* context);
bool restore_state(llama_context* context, const RecurrentState& state);

}  // namespace shardscope::runtime
