#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ggml-cpp.h"
#include "runtime/model/model.h"
#include "runtime/sequence/checkpoints.h"
#include "runtime/sequence/embeddings.h"
#include "runtime/sequence/positions.h"
#include "runtime/speculation/drafter.h"
#include "shard/executor/cpu_thread_pool.h"

namespace shardscope::runtime {

/// A context remembers its latest step of each kind.
enum class Phase { prefill, decode };

/// One sequence of tokens, its cache, and the drafter that follows it. Use it from one thread at a time.
class Context {
 public:
  /// The cache's contents, which any context of the same model can take.
  struct Saved {
    ggml_backend_buffer_ptr cache;  ///< It may be too large for a vector: see host_memory.h.
    size_t size;
    Tokens tokens;
    Positions positions;
  };

  Context(std::shared_ptr<Model> model, ContextShape shape);
  ~Context();

  llama_context* get() const;
  const Model& model() const { return *model_; }

  /// A row of embeddings counts as a token.
  size_t length() const { return tokens_.size(); }

  /// Appends at most a batch of tokens. The last `outputs` of them get logits, and it waits for those. A step
  /// without any may still be running, so that the devices of layer mode can work on several at once.
  void process(const Tokens& tokens, size_t outputs, Phase phase = Phase::prefill);

  /// The same under the caller's recording, which must be the current one.
  void process(const Tokens& tokens, size_t outputs, Phase phase, shard::Recording& recording);

  /// Appends at most a batch of a tile's rows. They must come in order, from the first.
  void process(const Embeddings& tile, size_t begin, size_t end);

  /// The drafter's guess at what comes after `next`, if that were appended.
  Tokens draft(llama_token next, size_t most);

  /// Decodes tokens with logits for each, and keeps as many as `judge` returns on seeing them. A recurrent state
  /// without a copy per token can keep only all or none, which `length` then shows.
  void check_draft(const Tokens& tokens, const std::function<size_t()>& judge);

  /// The logits of the latest step, a row per output.
  std::vector<float> logits() const;

  /// Whether the model or its drafter has a state, which can go back only to a checkpoint.
  bool needs_checkpoints() const;
  void add_checkpoint() { checkpoints_.add(make_checkpoint()); }

  /// Keeps the first `length` tokens, or else as many of them as it can. Returns how many it kept.
  size_t truncate(size_t length);

  /// Takes the tokens in [begin, end) out of the cache and moves the later ones up, if this kind of cache can do that.
  bool remove(size_t begin, size_t end);

  Saved save() const;
  void restore(const Saved& saved);

  const shard::Programs& latest_step(Phase phase = Phase::prefill) const { return steps_[int(phase)].programs; }
  size_t latest_tokens(Phase phase) const { return steps_[int(phase)].tokens; }

  /// The latest step, if it reached the shard devices.
  std::optional<shard::Snapshot> snapshot(Phase phase = Phase::prefill) const;

 private:
  /// Keeping it costs a pointer per program. It is described only on request.
  struct Step {
    shard::Programs programs;
    size_t tokens = 0;
    std::optional<int> failed_node;  ///< As in `shard::Recording`.
    std::string failure;
  };

  common_batch batch_of(const Tokens& tokens, size_t outputs) const;
  void run(common_batch& batch, Phase phase, shard::Recording& recording);
  void with_drafter(const std::function<void(Drafter&)>& work);
  [[noreturn]] void abandon(const std::string& cause);

  Checkpoint make_checkpoint() const;
  bool return_to(const Checkpoint& checkpoint);
  bool cut(size_t length);
  void forget_after(size_t length);

  std::shared_ptr<Model> model_;
  shard::CpuThreadPool host_threads_;  ///< For what stays on the host, of the model and of the drafter.
  llama_context_ptr context_;
  std::unique_ptr<Drafter> drafter_;
  Tokens tokens_;  ///< `LLAMA_TOKEN_NULL` for a row of embeddings.
  Positions positions_;
  Checkpoints checkpoints_;
  std::array<Step, 2> steps_;
  size_t outputs_ = 0;
};

}  // namespace shardscope::runtime
