#include "runtime/model/recurrent_state.h"

#include <array>
#include <stdexcept>

#include "runtime/log.h"

namespace shardscope::runtime {

std::string architecture_of(const llama_model* model) {
  std::array<char, 64> name{};
  llama_model_meta_val_str(model, "general.architecture", name.data(), name.size());
  return name.data();
}

bool has_recurrent_state(const llama_model* model) {
  // DeepSeek 4 compresses its cache as it goes, which has the same effect.
  return llama_model_is_recurrent(model) || llama_model_is_hybrid(model) ||
         architecture_of(model).rfind("deepseek4", 0) == 0;
}

RecurrentState save_state(llama_context* context) {
  if (!has_recurrent_state(llama_get_model(context))) return {};
  const LoggedError error;
  RecurrentState state(llama_state_seq_get_size_ext(context, 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY));
  if (llama_state_seq_get_data_ext(context, state.data(), state.size(), 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) == 0) {
    throw std::runtime_error("The model's state could not be read: " + error.message() + ".");
  }
  return state;
}

bool restore_state(llama_context* context, const RecurrentState& state) {
  return state.empty() ||
         llama_state_seq_set_data_ext(context, state.data(), state.size(), 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) != 0;
}

}  // namespace shardscope::runtime
