#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model.h"

namespace shardscope::runtime {

/// A context remembers its latest step of each kind.
enum class Phase { prompt, generation };

/// One sequence of tokens and its cache. Use it from one thread at a time.
class Context {
 public:
  Context(std::shared_ptr<Model> model, ContextShape shape);
  ~Context();

  llama_context* get() const;
  const Model& model() const { return *model_; }

  /// Appends at most a batch of tokens. The last `outputs` of them get logits.
  void decode(const Tokens& tokens, size_t outputs, Phase phase = Phase::prompt);

  /// The same under the caller's recording, which must be the current one.
  void decode(const Tokens& tokens, size_t outputs, Phase phase, shard::Recording& recording);

  /// The logits of the latest `decode`, a row per output.
  std::vector<float> logits() const;

  /// Keeps the first `length` tokens if the cache can be cut there, and else none. Returns how many it kept.
  size_t truncate(size_t length);

  /// Takes the tokens in [begin, end) out of the cache and moves the later ones up, if this kind of cache can do that.
  bool remove(size_t begin, size_t end);

  /// The cache's contents, which any context of the same model can take.
  std::vector<uint8_t> save() const;
  void restore(const std::vector<uint8_t>& saved);

  const shard::Programs& latest_step(Phase phase = Phase::prompt) const { return steps_[int(phase)].programs; }
  size_t latest_tokens(Phase phase) const { return steps_[int(phase)].tokens; }

  /// The latest step, if it reached the shard devices.
  std::optional<shard::Snapshot> snapshot(Phase phase = Phase::prompt) const;

 private:
  /// Keeping it costs a pointer per program. It is described only on request.
  struct Step {
    shard::Programs programs;
    size_t tokens = 0;
    std::optional<int> failed_node;  ///< As in `shard::Recording`.
    std::string failure;
  };

  std::shared_ptr<Model> model_;
  llama_context_ptr context_;
  std::array<Step, 2> steps_;
  size_t outputs_ = 0;
};

}  // namespace shardscope::runtime
