#pragma once

#include <atomic>
#include <vector>

#include "llama-cpp.h"
#include "runtime/options.h"

namespace shardscope::runtime {

/// Lets another thread watch and stop a load.
struct LoadControl {
  std::atomic<float> progress{0};
  std::atomic<bool> cancelled{false};
};

/// All that llama.cpp has loaded for a model.
struct Weights {
  llama_model_ptr model;
  llama_adapter_lora* adapter = nullptr;  ///< Owned by the model.
  llama_model_ptr drafter;                ///< Set if the drafter has its own file.
  std::string drafter_failure;            ///< Why that file could not be loaded, as a sentence.

  llama_model* drafting_model() const { return drafter ? drafter.get() : model.get(); }
};

/// The settings in which the contexts of one model may differ.
struct ContextShape {
  uint32_t outputs = 1;  ///< The most tokens of a step that can have logits. Compute memory grows with it.
  uint32_t sequences = 1;
  uint32_t tokens = 0;            ///< Per sequence; 0 for the size that the model was planned for.
  uint32_t batch = 0;             ///< The most tokens of a step, if that is less than the model's batch.
  bool keeps_all_tokens = false;  ///< A sliding window's layers cache the whole context, so it can be cut and shifted.
  bool caches_experts = true;     ///< Adds the model's expert cache, if it has one.
  bool drafts = false;            ///< Adds the model's drafter, and the memory to check and undo a draft.

  /// Called around every node, as llama.cpp's `cb_eval`.
  ggml_backend_sched_eval_callback observer = nullptr;
  void* observer_data = nullptr;
};

/// Loads the model on these ggml devices, or on the host if there are none.
Weights load_weights(const ModelOptions& options, std::vector<ggml_backend_dev_t> devices, LoadControl& control);

/// Loads only the header, for a dry run. Tensors get shapes and a device, but no memory.
Weights load_header(const ModelOptions& options, std::vector<ggml_backend_dev_t> devices);

/// Tokens per sequence.
uint32_t context_size(const llama_model* model, const ModelOptions& options);

llama_context_params context_params(const llama_model* model, const ModelOptions& options, ContextShape shape);

llama_context_ptr open_context(const Weights& weights, const llama_context_params& params);

}  // namespace shardscope::runtime
