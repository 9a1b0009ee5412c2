#include "runtime/sequence/context.h"

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "common.h"
#include "runtime/errors.h"
#include "runtime/log.h"
#include "shard/executor/cuda/capture_mutex.h"

namespace shardscope::runtime {
namespace {

uint8_t* bytes_of(const ggml_backend_buffer_ptr& buffer) {
  return static_cast<uint8_t*>(ggml_backend_buffer_get_base(buffer.get()));
}

bool is_token_of(const Model& model, llama_token token) {
  return token >= 0 && token < llama_vocab_n_tokens(model.vocabulary().get());
}

/// Spinning pays only if the host has work in every GPU layer. Otherwise it takes a core from the sampling thread.
shard::CpuThreadPool start_host_threads(const ModelOptions& options) {
  const bool works_in_each_layer = (!options.host_experts.empty() || options.kv_on_host) && !options.has_cpu_device();
  return shard::start_cpu_thread_pool(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), options.threads,
                                      works_in_each_layer ? shard::Idling::spin_briefly : shard::Idling::sleep);
}

}  // namespace

Context::Context(std::shared_ptr<Model> model, ContextShape shape)
    : model_(std::move(model)),
      host_threads_(start_host_threads(model_->options())),
      context_(open_context(model_->weights(), context_params(model_->get(), model_->options(), shape))) {
  if (shape.drafts && model_->options().draft.tokens > 0) {
    drafter_ = std::make_unique<Drafter>(model_->weights(), model_->options(), get());
  }
  for (llama_context* context : contexts()) llama_attach_threadpool(context, host_threads_.get(), nullptr);
}

Context::~Context() {
  const std::lock_guard lock(shard::cuda::capture_mutex);
  drafter_.reset();
  context_.reset();
}

llama_context* Context::get() const {
  if (!context_) throw Fatal("The engine stopped because a device was lost.");
  return context_.get();
}

void Context::process(const Tokens& tokens, size_t outputs, Phase phase) {
  shard::Recording recording;
  process(tokens, outputs, phase, recording);
}

void Context::process(const Tokens& tokens, size_t outputs, Phase phase, shard::Recording& recording) {
  common_batch batch = batch_of(tokens, outputs);
  run(batch, phase, recording);
  with_drafter([&](Drafter& drafter) { drafter.follow(batch); });
}

void Context::process(const Embeddings& tile, size_t begin, size_t end) {
  if (begin == 0) positions_.add_tile(length(), tile.rows, tile.span);
  const llama_pos start = positions_.of(length() - begin);
  const size_t width = tile.values.size() / tile.rows;
  common_batch batch(get());
  for (size_t row = begin; row < end; ++row) {
    batch.add_embd({&tile.values.at(row * width), 1, width}, tile.place(start, row).data(), 0, false);
  }

  const auto make_causal = [this](llama_context* /*context*/) {
    if (context_) llama_set_causal_attn(get(), true);
  };
  const std::unique_ptr<llama_context, decltype(make_causal)> until_done(tile.is_causal ? nullptr : get(), make_causal);
  if (until_done) llama_set_causal_attn(get(), false);
  shard::Recording recording;
  run(batch, Phase::prefill, recording);
  with_drafter([&](Drafter& drafter) { drafter.follow(batch); });
}

Tokens Context::draft(llama_token next, size_t most) {
  most = std::min<size_t>(most, model_->options().draft.tokens);
  if (most == 0) return {};
  Tokens draft;
  with_drafter([&](Drafter& drafter) { draft = drafter.propose(tokens_, next, positions_.of(length()), most); });
  const auto is_known = [&](llama_token token) { return is_token_of(*model_, token); };
  draft.erase(std::find_if_not(draft.begin(), draft.end(), is_known), draft.end());
  return draft;
}

void Context::check_draft(const Tokens& tokens, const std::function<size_t()>& judge) {
  const size_t start = length();
  const bool can_go_back = !has_recurrent_state(model_->get()) || llama_n_rs_seq(get()) + 1 >= tokens.size();
  const std::optional<Checkpoint> before = can_go_back ? std::nullopt : std::optional(make_checkpoint());
  common_batch batch = batch_of(tokens, tokens.size());
  shard::Recording recording;
  run(batch, Phase::decode, recording);

  const size_t kept = judge();
  if (kept < tokens.size() && before && return_to(*before)) return;
  // The drafter never sees rejected tokens, so it never has to undo them.
  batch.tokens.resize(kept);
  with_drafter([&](Drafter& drafter) { drafter.follow(batch); });
  if (kept < tokens.size() && !cut(start + kept)) truncate(start + kept);
}

std::vector<float> Context::logits() const {
  const size_t width = llama_vocab_n_tokens(model_->vocabulary().get());
  const float* rows = llama_get_logits(get());
  if (!rows) throw std::runtime_error("This model gives no logits.");
  return {rows, rows + outputs_ * width};
}

bool Context::needs_checkpoints() const {
  const std::vector<llama_context*> all = contexts();
  return std::any_of(all.begin(), all.end(), [](const llama_context* context) {
    return has_recurrent_state(llama_get_model(context)) || outgrows_window(context);
  });
}

size_t Context::truncate(size_t length) {
  length = positions_.rounded_down(length);
  if (length > 0 && has_windows_for(length) && cut(length)) return length;
  checkpoints_.forget_after(length);
  if (checkpoints_.latest() && return_to(*checkpoints_.latest())) return this->length();
  llama_memory_clear(llama_get_memory(get()), false);
  if (drafter_) drafter_->cut(0);
  forget_after(0);
  return 0;
}

bool Context::remove(size_t begin, size_t end) {
  llama_memory_t memory = llama_get_memory(get());
  // llama.cpp would report success for a recurrent state, which would still contain those tokens.
  if (has_recurrent_state(model_->get()) || drafter_ || positions_.has_tiles() || !llama_memory_can_shift(memory))
    return false;
  if (!llama_memory_seq_rm(memory, 0, llama_pos(begin), llama_pos(end))) return false;
  llama_memory_seq_add(memory, 0, llama_pos(end), -1, -llama_pos(end - begin));
  tokens_.erase(tokens_.begin() + std::ptrdiff_t(begin), tokens_.begin() + std::ptrdiff_t(end));
  return true;
}

Context::Saved Context::save() const {
  const LoggedError error;
  const size_t capacity = llama_state_get_size(get());
  ggml_backend_buffer_ptr cache(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), capacity));
  const size_t size = cache ? llama_state_get_data(get(), bytes_of(cache), capacity) : 0;
  if (size == 0) throw std::runtime_error("The cache could not be read: " + error.message() + ".");
  return {std::move(cache), size, tokens_, positions_};
}

void Context::restore(const Saved& saved) {
  const LoggedError error;
  truncate(0);
  if (llama_state_set_data(get(), bytes_of(saved.cache), saved.size) == 0) {
    throw std::runtime_error("The cache could not be written: " + error.message() + ".");
  }
  tokens_ = saved.tokens;
  positions_ = saved.positions;
  if (drafter_) drafter_->lose_track();
}

std::optional<shard::Snapshot> Context::snapshot(Phase phase) const {
  const Step& step = steps_[int(phase)];
  std::optional<shard::Snapshot> snapshot = model_->describe(step.programs);
  if (snapshot && !step.failure.empty()) snapshot->fail(step.failure, step.failed_node, step.facts);
  return snapshot;
}

std::vector<llama_context*> Context::contexts() const {
  if (drafter_ && drafter_->context()) return {get(), drafter_->context()};
  return {get()};
}

common_batch Context::batch_of(const Tokens& tokens, size_t outputs) const {
  // llama.cpp would abort on too large a batch or an unknown token.
  const auto is_known = [&](llama_token token) { return is_token_of(*model_, token); };
  if (tokens.size() > llama_n_batch(get()) || !std::all_of(tokens.begin(), tokens.end(), is_known)) {
    throw std::invalid_argument("A step takes at most a batch of the model's own tokens.");
  }
  common_batch batch(get());
  const llama_pos start = llama_get_memory(get()) ? positions_.of(length()) : 0;
  for (size_t index = 0; index < tokens.size(); ++index) {
    batch.add(tokens[index], start + llama_pos(index), 0, index + outputs >= tokens.size());
  }
  return batch;
}

void Context::run(common_batch& batch, Phase phase, shard::Recording& recording) {
  const LoggedError error;
  const bool has_failed = llama_process(get(), LLAMA_PROCESS_TYPE_DECODE, batch.get()) != 0;
  Step& step = steps_[int(phase)] = {std::move(recording.programs), batch.tokens.size(), recording.failed_node};
  if (recording.has_lost_device) abandon(error.message());
  if (has_failed) {
    truncate(0);
    step.failure = "The step failed: " + error.message() + ".";
    step.facts = error.facts();
    throw std::runtime_error(step.failure);
  }
  outputs_ = 0;
  for (const common_batch::token& token : batch.tokens) {
    tokens_.push_back(token.id);
    if (token.output) ++outputs_;
  }
  if (outputs_ > 0) llama_synchronize(get());
}

/// The drafter gets its own recording, since its programs are not part of the model's step.
void Context::with_drafter(const std::function<void(Drafter&)>& work) {
  if (!drafter_) return;
  const LoggedError error;
  shard::Recording recording;
  work(*drafter_);
  if (recording.has_lost_device) abandon(error.message());
}

/// Leaks the context on purpose. A stalled thread may wake at any time, and still use it.
void Context::abandon(const std::string& cause) {
  new std::tuple(model_, host_threads_, std::move(context_), std::move(drafter_));
  throw Fatal("The engine stopped because " + cause + ".");
}

Checkpoint Context::make_checkpoint() const {
  Checkpoint checkpoint{length(), save_state(get())};
  if (drafter_) checkpoint.drafter = drafter_->save();
  return checkpoint;
}

bool Context::return_to(const Checkpoint& checkpoint) {
  return restore_state(get(), checkpoint.model) && (!drafter_ || drafter_->restore(checkpoint.drafter)) &&
         cut(checkpoint.length);
}

bool Context::has_windows_for(size_t length) const {
  const std::vector<llama_context*> all = contexts();
  return length == this->length() || std::all_of(all.begin(), all.end(), [&](llama_context* context) {
           // A drafter that has not followed the sequence has no window to lose.
           const bool is_behind = context != get() && drafter_->is_lost();
           return is_behind || has_window_before(context, positions_.of(length));
         });
}

bool Context::cut(size_t length) {
  const llama_pos position = positions_.of(length);
  if (!llama_memory_seq_rm(llama_get_memory(get()), 0, position, -1) || (drafter_ && !drafter_->cut(position)))
    return false;
  forget_after(length);
  return true;
}

void Context::forget_after(size_t length) {
  tokens_.resize(length);
  positions_.forget_after(length);
  checkpoints_.forget_after(length);
}

}  // namespace shardscope::runtime
