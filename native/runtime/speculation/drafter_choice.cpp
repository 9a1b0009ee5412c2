#include "runtime/speculation/drafter_choice.h"

#include <algorithm>
#include <set>

#include "llama-ext.h"
#include "runtime/errors.h"
#include "runtime/model/recurrent_state.h"
#include "speculative.h"

namespace shardscope::runtime {
namespace {

/// llama.cpp cannot be asked. These are the files of its src/models that set `t_layer_inp`.
bool shows_layer_inputs(const std::string& architecture) {
  static const std::set<std::string> kNames{
      "bailingmoe3",    "clover_moe",   "deepseek4",   "deepseek41",    "flint",      "gemma4",
      "gpt-oss",        "granite",      "granite_swa", "granitehybrid", "granitemoe", "graniteswitch",
      "hunyuan-dense",  "hunyuan_vl",   "k2-horizon",  "lfm2",          "lfm2moe",    "lfm3",
      "llama",          "maion-coder",  "mimo2",       "minicpm",       "minimax-01", "minimax-m2",
      "mistral-large4", "muse-glimmer", "muse-spark",  "nanbeige",      "nemotron_h", "nemotron_h_moe",
      "qwen3",          "qwen35",       "qwen35moe",   "qwen3moe",      "qwen3next",  "qwen4exp",
      "sensenova_u1"};
  return kNames.count(architecture) != 0;
}

int count_tokens(const llama_model* model) {
  return llama_vocab_n_tokens(llama_model_get_vocab(model));
}

void require_equal(const std::string& quantity, int of_drafter, int of_model) {
  if (of_drafter == of_model) return;
  throw Misfit("The drafter was made for another model: its " + quantity + " is " + std::to_string(of_drafter) +
               ", and this model's is " + std::to_string(of_model) + ".");
}

void check_draft_model(const llama_model* model, const llama_model* drafter) {
  if (llama_model_has_encoder(drafter) || llama_model_is_diffusion(drafter) ||
      llama_vocab_type(llama_model_get_vocab(drafter)) == LLAMA_VOCAB_TYPE_NONE) {
    throw Misfit("The draft model is not one that continues text.");
  }
  if (!common_speculative_are_compatible(model, drafter)) {
    throw Misfit("The draft model has another vocabulary than this model.");
  }
}

void check_heads(const llama_model* model, const llama_model* heads) {
  if (llama_model_n_layer_nextn(heads) == 0) throw Misfit("This model has no multi-token prediction heads.");
  if (architecture_of(heads) != architecture_of(model)) {
    throw Misfit("The prediction heads are for " + architecture_of(heads) + " models, and this is not one.");
  }
  require_equal("width", llama_model_n_embd_out(heads), llama_model_n_embd_out(model));
  require_equal("vocabulary", count_tokens(heads), count_tokens(model));
}

void check_dflash(const llama_model* model, const llama_model* drafter) {
  if (!shows_layer_inputs(architecture_of(model))) {
    throw Misfit("DFlash reads the model's layers, which llama.cpp cannot show for " + architecture_of(model) + ".");
  }
  require_equal("width", llama_model_n_embd(drafter), llama_model_n_embd(model));
  require_equal("vocabulary", count_tokens(drafter), count_tokens(model));
  const int32_t* first = llama_model_target_layer_ids(drafter);
  const std::vector<int32_t> layers(first, first + llama_model_target_layer_ids_n(drafter));
  if (layers.empty() || llama_vocab_mask(llama_model_get_vocab(drafter)) == LLAMA_TOKEN_NULL) {
    throw Misfit("The drafter's file names no layers to read, or no mask token.");
  }
  for (const int32_t layer : layers) {
    if (layer >= 0 && layer < llama_model_n_layer(model)) continue;
    throw Misfit("The drafter was made for another model: it reads layer " + std::to_string(layer) +
                 ", and this model has " + std::to_string(llama_model_n_layer(model)) + ".");
  }
}

size_t worthwhile_draft(const Draft& draft, const llama_model* model) {
  // Heads and draft models take a step per token, and stray sooner. A recurrent state is kept once per drafted token.
  if (draft.kind == Draft::Kind::mtp) return 3;
  if (draft.kind == Draft::Kind::model || has_state(model)) return 7;
  // From a step of 64 tokens on, the CPU has a much faster kernel for attention.
  return draft.is_dflash() ? 15 : 63;
}

size_t longest_draft(const ModelOptions& options, const llama_model* model) {
  const size_t worthwhile = worthwhile_draft(options.draft, model);
  const size_t rows_of_logits = options.max_buffer / (sizeof(float) * std::max(1, count_tokens(model)));
  return std::clamp<size_t>(std::min<size_t>(rows_of_logits, options.batch), 1, worthwhile + 1) - 1;
}

}  // namespace

Draft fit_draft(const ModelOptions& options, const Weights& weights) {
  const llama_model* model = weights.model.get();
  Draft draft = options.draft;
  if (draft.kind == Draft::Kind::off) return draft;
  if (draft.is_default && has_state(model)) {
    return Draft::off(
        "Drafts cost a model with recurrent layers extra memory or time. Set draft to ngram to try them.");
  }
  if (!weights.drafter_failure.empty()) throw Misfit(weights.drafter_failure);
  if (draft.kind == Draft::Kind::model) check_draft_model(model, weights.drafting_model());
  if (draft.kind == Draft::Kind::mtp) check_heads(model, weights.drafting_model());
  if (draft.is_dflash()) check_dflash(model, weights.drafting_model());
  draft.tokens = uint32_t(longest_draft(options, model));
  return draft;
}

}  // namespace shardscope::runtime
