#include "runtime/model/partial_state.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "runtime/log.h"

namespace shardscope::runtime {
namespace {

uint8_t* data_of(const PartialState& state) {
  return static_cast<uint8_t*>(ggml_backend_buffer_get_base(state.buffer.get()));
}

}  // namespace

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

bool outgrows_window(const llama_context* context) {
  const auto window = uint32_t(llama_model_n_swa(llama_get_model(context)));
  return window > 0 && window + llama_n_ubatch(context) < llama_n_ctx_seq(context);
}

bool has_window_before(llama_context* context, llama_pos position) {
  const llama_model* model = llama_get_model(context);
  // A hybrid cache reports its recurrent state's position, and that state goes back less far than a window.
  if (!outgrows_window(context) || has_recurrent_state(model)) return true;
  const llama_pos oldest = llama_memory_seq_pos_min(llama_get_memory(context), 0);
  return oldest >= 0 && oldest <= std::max(0, position - llama_model_n_swa(model) + 1);
}

PartialState save_state(llama_context* context) {
  if (!has_recurrent_state(llama_get_model(context)) && !outgrows_window(context)) return {};
  const LoggedError error;
  const size_t size = llama_state_seq_get_size_ext(context, 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY);
  PartialState state{{ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size), ggml_backend_buffer_free},
                     size};
  if (!state.buffer ||
      llama_state_seq_get_data_ext(context, data_of(state), size, 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) == 0) {
    throw std::runtime_error("The model's state could not be read: " + error.message() + ".");
  }
  return state;
}

bool restore_state(llama_context* context, const PartialState& state) {
  return !state.buffer ||
         llama_state_seq_set_data_ext(context, data_of(state), state.size, 0, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) != 0;
}

}  // namespace shardscope::runtime
