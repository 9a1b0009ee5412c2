#pragma once

#include <memory>
#include <vector>

#include "runtime/model.h"

namespace shardscope::runtime {

/// One sequence of tokens and its cache. Use it from one thread at a time.
class Context {
 public:
  Context(std::shared_ptr<Model> model, ContextShape shape);

  llama_context* get() const { return context_.get(); }
  const Model& model() const { return *model_; }

  /// Appends at most `kBatchSize` tokens. The last `outputs` of them get logits.
  void decode(const Tokens& tokens, size_t outputs);

  /// The logits of the latest `decode`, a row per output.
  std::vector<float> logits() const;

  /// Keeps the first `length` tokens if the cache can be cut there, and else none. Returns how many it kept.
  size_t truncate(size_t length);

 private:
  std::shared_ptr<Model> model_;
  llama_context_ptr context_;
  size_t outputs_ = 0;
};

}  // namespace shardscope::runtime
