#include "runtime/context.h"

#include <stdexcept>

#include "runtime/errors.h"
#include "runtime/log.h"

namespace shardscope::runtime {

Context::Context(std::shared_ptr<Model> model, ContextShape shape)
    : model_(std::move(model)),
      context_(open_context(model_->weights(), context_params(model_->get(), model_->options(), shape))) {}

Context::~Context() {
  const std::lock_guard lock(shard::cuda::capture_mutex);
  context_.reset();
}

llama_context* Context::get() const {
  if (!context_) throw Fatal("The engine stopped because a device has stalled.");
  return context_.get();
}

void Context::decode(const Tokens& tokens, size_t outputs, Phase phase) {
  shard::Recording recording;
  decode(tokens, outputs, phase, recording);
}

void Context::decode(const Tokens& tokens, size_t outputs, Phase phase, shard::Recording& recording) {
  Tokens input = tokens;
  std::vector<int8_t> has_logits(tokens.size() - outputs, 0);
  has_logits.resize(tokens.size(), 1);
  llama_batch batch = llama_batch_get_one(input.data(), int32_t(input.size()));
  batch.logits = has_logits.data();

  const LoggedError error;
  const bool has_failed = llama_decode(get(), batch) != 0;
  Step& step = steps_[int(phase)] = {std::move(recording.programs), tokens.size(), recording.failed_node};
  if (recording.has_stalled) {
    // The stalled thread may wake at any time, so what it works on must never be freed.
    new std::pair(model_, std::move(context_));
    throw Fatal("The engine stopped because " + error.message() + ".");
  }
  if (has_failed) {
    truncate(0);
    step.failure = "The step failed: " + error.message() + ".";
    throw std::runtime_error(step.failure);
  }
  outputs_ = outputs;
}

std::vector<float> Context::logits() const {
  const size_t width = llama_vocab_n_tokens(model_->vocabulary().get());
  const float* rows = llama_get_logits(get());
  if (!rows) throw std::runtime_error("This model gives no logits.");
  return {rows, rows + outputs_ * width};
}

size_t Context::truncate(size_t length) {
  llama_memory_t memory = llama_get_memory(get());
  // A recurrent state cannot be taken back to an earlier token.
  if (length == 0 || !llama_memory_seq_rm(memory, 0, llama_pos(length), -1)) {
    llama_memory_clear(memory, false);
    return 0;
  }
  return length;
}

bool Context::remove(size_t begin, size_t end) {
  llama_memory_t memory = llama_get_memory(get());
  // A recurrent state would agree, and keep what it has absorbed of those tokens.
  const bool has_state = llama_model_is_recurrent(model_->get()) || llama_model_is_hybrid(model_->get());
  if (has_state || !llama_memory_can_shift(memory)) return false;
  if (!llama_memory_seq_rm(memory, 0, llama_pos(begin), llama_pos(end))) return false;
  llama_memory_seq_add(memory, 0, llama_pos(end), -1, -llama_pos(end - begin));
  return true;
}

std::vector<uint8_t> Context::save() const {
  const LoggedError error;
  std::vector<uint8_t> saved(llama_state_get_size(get()));
  saved.resize(llama_state_get_data(get(), saved.data(), saved.size()));
  if (saved.empty()) throw std::runtime_error("The cache could not be read: " + error.message() + ".");
  return saved;
}

void Context::restore(const std::vector<uint8_t>& saved) {
  const LoggedError error;
  truncate(0);
  if (llama_state_set_data(get(), saved.data(), saved.size()) == 0) {
    throw std::runtime_error("The cache could not be written: " + error.message() + ".");
  }
}

std::optional<shard::Snapshot> Context::snapshot(Phase phase) const {
  const Step& step = steps_[int(phase)];
  std::optional<shard::Snapshot> snapshot = model_->describe(step.programs);
  if (snapshot && !step.failure.empty()) snapshot->fail(step.failure, step.failed_node);
  return snapshot;
}

}  // namespace shardscope::runtime
