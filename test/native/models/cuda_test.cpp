#include <gtest/gtest.h>

#include "runtime/dry_run.h"
#include "shard/audit.h"
#include "support/simulated_cuda.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

constexpr int kPromptTokens = 8;
constexpr int kSingleSteps = 5;

/// The logits after a prompt and after each single step.
Values generate(const runtime::ModelOptions& options, const shard::Setup& setup, bool is_replayed) {
  shard::Device device(setup);
  const shard::Recording recording;
  runtime::LoadControl control;
  const runtime::Weights weights = runtime::load_weights(options, {device.get()}, control);
  const llama_context_ptr context =
      runtime::open_context(weights, runtime::context_params(weights.model.get(), options, {}));
  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(weights.model.get()));

  Values rows;
  for (int step = 0; step <= kSingleSteps; ++step) {
    runtime::Tokens input = tokens(10 * step, step == 0 ? kPromptTokens : 1);
    EXPECT_EQ(llama_decode(context.get(), llama_batch_get_one(input.data(), int(input.size()))), 0);
    const float* logits = llama_get_logits(context.get());
    rows.emplace_back(logits, logits + vocabulary);
  }
  EXPECT_EQ(recording.replays >= kSingleSteps - 2, is_replayed) << recording.replays;
  return rows;
}

TEST(CudaModels, GiveTheLogitsOfThePlainPathBitForBit) {
  struct Case {
    const char* name;
    bool is_replayed;
  };
  // Dense, hybrid, one that slices its sources, and experts for which ggml may wait for the host.
  for (const auto& [name, is_replayed] :
       {Case{"llama-dense", true}, {"qwen35-dense", true}, {"phi3-dense", true}, {"qwen3moe-moe", false}}) {
    for (const bool uses_peers : {true, false}) {
      SCOPED_TRACE(name);
      SimulatedCuda machine(3, uses_peers ? 1 : 2);
      const runtime::ModelOptions options = sharded(stock(name), machine.cards);
      shard::Setup setup = runtime::plan_placement(options).setups.at(0);
      const Values expected = generate(options, setup, false);

      setup.cuda = {SimulatedCuda::driver(), uses_peers, true};
      EXPECT_EQ(generate(options, setup, is_replayed), expected);
    }
  }
}

}  // namespace
}  // namespace shardscope::test
