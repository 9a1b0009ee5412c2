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
#include "shard/error.h"
#include "shard/executor/cpu_thread_pool.h"

namespace shardscope::runtime {

/// A context remembers its latest step of each phase.
enum class Phase { prefill, decode };

/// One sequence of tokens, its cache, and the drafter that follows it. Use it from one thread at a time.
class Context {
 public:
  /// The cache's contents. Any context of the same model can restore them.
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

  /// Runs one step, which appends at most a batch of tokens. The last `outputs` tokens get logits, and the call waits
  /// for them. A step without outputs may return early, so that layer mode's devices can overlap several steps.
  void process(const Tokens& tokens, size_t outputs, Phase phase = Phase::prefill);

  /// Runs the step under the caller's recording, which must be the current one.
  void process(const Tokens& tokens, size_t outputs, Phase phase, shard::Recording& recording);

  /// Appends at most a batch of a tile's rows. They must come in order, from the first.
  void process(const Embeddings& tile, size_t begin, size_t end);

  /// Returns the drafter's guess at the tokens after `next`. `next` is not in the sequence yet.
  Tokens draft(llama_token next, size_t most);

  /// Runs a step with logits for every token. `judge` then returns how many tokens to keep. A recurrent state without a
  /// copy per token can keep only all or none, so check `length` afterwards.
  void check_draft(const Tokens& tokens, const std::function<size_t()>& judge);

  /// The logits of the latest step, a row per output.
  std::vector<float> logits() const;

  /// Whether the model or its drafter has a partial state, which can only return to a checkpoint.
  bool needs_checkpoints() const;
  void add_checkpoint() { checkpoints_.add(make_checkpoint()); }

  /// Keeps the first `length` tokens, or else as many of them as it can. Returns how many it kept.
  size_t truncate(size_t length);

  /// Removes the tokens in [begin, end), and shifts the later ones. Returns false if this kind of cache cannot do that.
  bool remove(size_t begin, size_t end);

  Saved save() const;
  void restore(const Saved& saved);

  const shard::Programs& latest_step(Phase phase = Phase::prefill) const { return steps_[int(phase)].programs; }
  size_t latest_tokens(Phase phase) const { return steps_[int(phase)].tokens; }

  /// Describes the latest step, if it ran on shard devices.
  std::optional<shard::Snapshot> snapshot(Phase phase = Phase::prefill) const;

 private:
  /// Keeping a step costs only a pointer per program, since it is described on request.
  struct Step {
    shard::Programs programs;
    size_t tokens = 0;
    std::optional<int> failed_node;  ///< As in `shard::Recording`.
    std::string failure{};
    shard::ErrorFacts facts{};
  };

  /// The model's, and the drafter's if it has one.
  std::vector<llama_context*> contexts() const;

  common_batch batch_of(const Tokens& tokens, size_t outputs) const;
  void run(common_batch& batch, Phase phase, shard::Recording& recording);
  void with_drafter(const std::function<void(Drafter&)>& work);
  [[noreturn]] void abandon(const std::string& cause);

  Checkpoint make_checkpoint() const;
  bool return_to(const Checkpoint& checkpoint);
  bool has_windows_for(size_t length) const;
  bool cut(size_t length);
  void forget_after(size_t length);

  std::shared_ptr<Model> model_;
  shard::CpuThreadPool host_threads_;  ///< For the model's and the drafter's work on the host.
  llama_context_ptr context_;
  std::unique_ptr<Drafter> drafter_;
  Tokens tokens_;  ///< `LLAMA_TOKEN_NULL` for a row of embeddings.
  Positions positions_;
  Checkpoints checkpoints_;
  std::array<Step, 2> steps_;
  size_t outputs_ = 0;
};

}  // namespace shardscope::runtime
