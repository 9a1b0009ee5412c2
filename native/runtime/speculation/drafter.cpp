#include "runtime/speculation/drafter.h"

#include <algorithm>

#include "ngram-map.h"
#include "runtime/errors.h"
#include "runtime/log.h"
#include "speculative.h"

namespace shardscope::runtime {
namespace {

/// DFlash has logits for every token of a step. At the model's batch size they would take hundreds of megabytes.
constexpr uint32_t kDflashBatch = 64;

/// Continues a short cycle, such as a row of dashes. llama.cpp's lookup skips a match that overlaps the end of the
/// text.
Tokens continue_cycle(const Tokens& history, llama_token last, size_t most) {
  constexpr size_t kLongestCycle = 6;
  constexpr size_t kEvidence = 2 * kLongestCycle;
  if (history.size() < kEvidence) return {};
  Tokens text(history.end() - kEvidence + 1, history.end());
  text.push_back(last);
  for (size_t period = 1; period <= kLongestCycle; ++period) {
    if (!std::equal(text.begin() + std::ptrdiff_t(period), text.end(), text.begin())) continue;
    while (text.size() < kEvidence + most) text.push_back(text[text.size() - period]);
    return {text.begin() + kEvidence, text.end()};
  }
  return {};
}

/// Looks for the end of the text earlier in the text. A longer match allows a longer draft.
Tokens look_up(const Tokens& history, llama_token last, size_t most) {
  constexpr std::pair<size_t, size_t> kReaches[] = {{12, SIZE_MAX}, {6, 7}, {4, 3}};
  for (const auto& [matched, reach] : kReaches) {
    const size_t length = std::min(reach, most);
    // llama.cpp returns no draft that is shorter than the match.
    Tokens draft = common_ngram_simple_draft({uint16_t(matched), uint16_t(std::max(matched, length))}, history, last);
    draft.resize(std::min(draft.size(), length));
    if (!draft.empty()) return draft;
  }
  return continue_cycle(history, last, most);
}

llama_context_params drafter_params(const Weights& weights, const ModelOptions& options, llama_context* target) {
  llama_context_params params = context_params(weights.model.get(), options, {});
  params.n_ctx = llama_n_ctx(target);
  params.ctx_other = target;
  params.moe_cache_size = 0;
  // The drafter's cache is small, and its head size may not suit the blocks of the model's cache type.
  params.type_k = params.type_v = GGML_TYPE_F16;
  if (options.draft.kind == Draft::Kind::mtp) params.ctx_type = LLAMA_CONTEXT_TYPE_MTP;
  if (options.draft.is_dflash()) params.n_outputs_max = params.n_ubatch = std::min(params.n_ubatch, kDflashBatch);
  return params;
}

common_speculative_type speculative_type(const Draft& draft) {
  if (draft.is_dflash()) return COMMON_SPECULATIVE_TYPE_DRAFT_DFLASH;
  return draft.kind == Draft::Kind::mtp ? COMMON_SPECULATIVE_TYPE_DRAFT_MTP : COMMON_SPECULATIVE_TYPE_DRAFT_SIMPLE;
}

}  // namespace

Drafter::Drafter(const Weights& weights, const ModelOptions& options, llama_context* target) {
  if (options.draft.kind == Draft::Kind::ngram) return;
  const LoggedError error;
  context_.reset(llama_init_from_model(weights.drafting_model(), drafter_params(weights, options, target)));
  if (!context_) throw UnusableDrafter("The drafter's context could not be made: " + error.message() + ".");
  if (!llama_get_memory(context())) throw UnusableDrafter("The draft model is not one that continues text.");

  common_params_speculative params;
  params.types = {speculative_type(options.draft)};
  params.draft.ctx_tgt = target;
  params.draft.ctx_dft = context();
  params.draft.n_max = int32_t(options.draft.tokens);
  // Logits are split by token, and reach the host without a collective.
  params.draft.backend_sampling = false;
  speculative_.reset(common_speculative_init(params, 1), common_speculative_free);
}

void Drafter::follow(const common_batch& batch) {
  if (!context_ || lost_at_) return;
  const bool knows_all = std::all_of(batch.tokens.begin(), batch.tokens.end(),
                                     [&](const common_batch::token& token) { return knows(token.id); });
  if (!knows_all || !common_speculative_process(speculative_.get(), batch)) lost_at_ = batch.tokens.front().pos[0];
}

Tokens Drafter::propose(const Tokens& history, llama_token last, llama_pos position, size_t most) {
  if (!context_) return look_up(history, last, most);
  if (lost_at_ || !knows(last)) return {};

  // A window's cache has room for a step beyond the window, so a draft overwrites nothing that is still needed.
  const PartialState before = has_recurrent_state(llama_get_model(context())) ? save_state(context()) : PartialState();
  Tokens draft;
  common_speculative_get_draft_params(speculative_.get(), 0) = {true, int32_t(most), position, last, &history, &draft};
  common_speculative_draft(speculative_.get());
  // The drafter has appended its own guesses, so undo them. `follow` adds those that the model accepts.
  if (!restore_state(context(), before) || !cut(position)) lose_track();
  return draft;
}

bool Drafter::cut(llama_pos position) {
  if (!context_ || (lost_at_ && *lost_at_ < position)) return true;
  lost_at_.reset();
  return llama_memory_seq_rm(llama_get_memory(context()), 0, position, -1);
}

Drafter::Saved Drafter::save() const {
  if (!context_) return {};
  Saved saved{save_state(context())};
  common_speculative_get_state(speculative_.get(), 0, saved.carried);
  return saved;
}

bool Drafter::restore(const Saved& saved) {
  if (!context_) return true;
  common_speculative_set_state(speculative_.get(), 0, saved.carried);
  return restore_state(context(), saved.model);
}

/// Models of one family pad their vocabularies differently.
bool Drafter::knows(llama_token token) const {
  return token < llama_vocab_n_tokens(llama_model_get_vocab(llama_get_model(context())));
}

}  // namespace shardscope::runtime
