#pragma once

#include <memory>
#include <string>

#include "llama.h"

// A KV cache can be cut at an earlier token. Two other kinds of state cannot: a recurrent layer folds every token into
// one state, and a sliding window overwrites the tokens that it has left behind. Both can only be replaced by a copy
// that was saved at that token. llama.cpp calls them the partial state.

namespace shardscope::runtime {

struct PartialState {
  std::shared_ptr<ggml_backend_buffer> buffer;  ///< A window may be too large for a vector: see host_memory.h.
  size_t size = 0;
};

std::string architecture_of(const llama_model* model);

bool has_recurrent_state(const llama_model* model);

/// Whether the context can outgrow its sliding window's cache, unless it was made to keep all tokens.
bool outgrows_window(const llama_context* context);

/// Whether the cache still has all that the token at `position` attends to.
bool has_window_before(llama_context* context, llama_pos position);

/// The result is empty for a context with neither kind of state.
PartialState save_state(llama_context* context);
bool restore_state(llama_context* context, const PartialState& state);

}  // namespace shardscope::runtime
