#include <gtest/gtest.h>

#include "runtime/placement/dry_run.h"
#include "support/simulated_cuda.h"
#include "support/zoo.h"

#ifdef __SANITIZE_ADDRESS__
/// llama.cpp's tensor mode never frees its buffer type.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:ggml_backend_meta_device_get_buffer_type";
}
#endif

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
      shard::Setup setup = runtime::plan_load(options).setups.at(0);
      const Values expected = generate(options, setup, false);

      setup.path = SimulatedCuda::path(uses_peers ? "cuda-peer-replay" : "cuda-pinned-replay");
      EXPECT_EQ(generate(options, setup, is_replayed), expected);
    }
  }
}

/// What holds the host up, on all cards together.
struct Stops {
  int host_waits;
  int blocking_copies;
  int driver_queries;
};

/// For one token, once every graph has been seen.
Stops stops_of(SimulatedCuda& machine, llama_context* context) {
  Stops stops{};
  for (int step = 0; step < 4; ++step) {
    runtime::Tokens input = tokens(step, 1);
    EXPECT_EQ(llama_decode(context, llama_batch_get_one(input.data(), 1)), 0);
    llama_get_logits(context);
    stops = {std::exchange(machine.host_waits, 0), machine.cards.take(&TestDevice::blocking_copies),
             machine.cards.take(&TestDevice::driver_queries)};
  }
  return stops;
}

/// Of llama.cpp's own tensor mode.
Stops stops_of_peer(int cards, const runtime::ModelOptions& options) {
  SimulatedCuda machine(cards);
  std::vector<ggml_backend_dev_t> devices;
  for (TestDevice& card : machine.cards) {
    card.needs_tensors_initialised = false;
    devices.push_back(card.get());
  }
  devices.push_back(nullptr);
  llama_model_params params = llama_model_default_params();
  params.split_mode = LLAMA_SPLIT_MODE_TENSOR;
  params.devices = devices.data();
  const runtime::Weights weights{llama_model_ptr(llama_model_load_from_file(options.path.c_str(), params))};
  if (!weights.model) throw std::runtime_error("the peer did not load");
  return stops_of(machine,
                  runtime::open_context(weights, runtime::context_params(weights.model.get(), options, {})).get());
}

TEST(CudaModels, StopTheHostNoMoreOftenThanLlamaCppsTensorMode) {
  for (const int cards : {2, 4}) {
    runtime::ModelOptions options = stock("llama-dense");
    options.flash_attention = true;
    const Stops peer = stops_of_peer(cards, options);
    SimulatedCuda machine(cards);
    options = sharded(options, machine.cards);
    for (const char* path : {"backend", "copies"}) {
      SCOPED_TRACE(path + (" on " + std::to_string(cards)));
      options.stages.front().all_reduce = SimulatedCuda::path(path);
      const Stops ours = stops_of(machine, runtime::Context(load(options), {}).get());
      EXPECT_LE(ours.host_waits, peer.host_waits);
      EXPECT_LE(ours.blocking_copies, peer.blocking_copies);
      EXPECT_LE(ours.driver_queries, peer.driver_queries);
      EXPECT_EQ(ours.host_waits, 2 * cards) << "one for the step and one for the logits, however many sums there are";
    }
  }
}

// Or a benchmark would time the step before.
TEST(CudaModels, HaveFinishedAStepWithLogitsWhenItReturns) {
  SimulatedCuda machine(1);
  runtime::ModelOptions options = staged(stock("llama-dense"), machine.cards, 1);
  runtime::Context context(load(options), {});
  bool has_logits = false;
  machine.cards[0].after_compute = [&](ggml_tensor& node) {
    has_logits |= std::string(node.name) == "result_output";
    return GGML_STATUS_SUCCESS;
  };
  context.process(tokens(0, 1), 1);
  EXPECT_TRUE(has_logits);
}

}  // namespace
}  // namespace shardscope::test
