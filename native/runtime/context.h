#pragma once

#include <memory>
#include <vector>

#include "runtime/model.h"

namespace shardscope::runtime {

/// One sequence of tokens and its cache. Use it from one thread at a time.
class Context {
 public:
  Context(std::shared_ptr<Model> model, ContextShape shape);

  llama_context* get() const;
  const Model& model() const { return *model_; }

  /// Appends at most a batch of tokens. The last `outputs` of them get logits.
  void decode(const Tokens& tokens, size_t outputs);

  /// The logits of the latest `decode`, a row per output.
  std::vector<float> logits() const;

  /// Keeps the first `length` tokens if the cache can be cut there, and else none. Returns how many it kept.
  size_t truncate(size_t length);

  const shard::Programs& latest_step() const { return latest_step_; }

  /// The latest step, if it ran on shard devices.
  std::optional<shard::Snapshot> snapshot() const { return model_->describe(latest_step_); }
  size_t latest_tokens() const { return latest_tokens_; }

 private:
  std::shared_ptr<Model> model_;
  llama_context_ptr context_;
  shard::Programs latest_step_;
  size_t latest_tokens_ = 0;
  size_t outputs_ = 0;
};

}  // namespace shardscope::runtime
