#include "runtime/verify.h"

#include <algorithm>
#include <array>

#include "runtime/context.h"
#include "runtime/trace.h"
#include "shard/audit.h"

namespace shardscope::runtime {
namespace {

constexpr double kFloatTolerance = 1e-4;

/// Quantisation magnifies any change in the order of sums. Two correct runs show by how much, give or take this.
constexpr double kNoiseMargin = 10;

constexpr size_t kBatchTokens = 12;
constexpr size_t kSingleTokens = 4;

using Logits = std::array<std::vector<float>, 2>;  // Of the batch, and of the single steps.

std::shared_ptr<Model> load(const ModelOptions& options) {
  LoadControl control;
  return std::make_shared<Model>(options, control);
}

Context open(const std::shared_ptr<Model>& model, ContextShape shape = {}) {
  shape.outputs = std::min<uint32_t>(kBatchTokens, model->options().batch);
  return {model, shape};
}

Logits run(Context& context) {
  const size_t batch = context.model().options().batch;
  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(context.model().get()));
  Logits logits;
  for (size_t position = 0; position < kBatchTokens + kSingleTokens;) {
    const bool is_single = position >= kBatchTokens;
    Tokens tokens(is_single ? 1 : std::min(batch, kBatchTokens - position));
    constexpr size_t kStride = 7919;  // A prime, to visit the whole vocabulary.
    for (llama_token& token : tokens) token = llama_token(++position * kStride % vocabulary);
    context.decode(tokens, tokens.size());
    const std::vector<float> rows = context.logits();
    logits[is_single ? 1 : 0].insert(logits[is_single ? 1 : 0].end(), rows.begin(), rows.end());
  }
  return logits;
}

Logits run(Context&& context) {
  return run(context);
}

double error_between(const Logits& actual, const Logits& expected) {
  return std::max(shard::normalized_error(actual[0], expected[0]), shard::normalized_error(actual[1], expected[1]));
}

ModelOptions unsharded(ModelOptions options) {
  options.mode = Mode::single;
  options.devices = {{"CPU", ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU)}};
  options.max_buffer = SIZE_MAX;
  options.draft = {};
  return options;
}

/// The most by which stock runs differ that sum in other orders: token by token on repacked weights, and with the
/// other attention kernel where the cache allows both.
double rounding_noise(ModelOptions stock, const Logits& expected) {
  stock.repack = true;
  stock.batch = 1;
  const double noise = error_between(run(open(load(stock))), expected);
  if (ggml_is_quantized(stock.value_type)) return noise;
  stock.flash_attention = !stock.flash_attention.value_or(true);
  return std::max(noise, error_between(run(open(load(stock))), expected));
}

}  // namespace

Verdict verify(const ModelOptions& options) {
  std::shared_ptr<Model> model = load(options);
  const Logits actual = run(open(model));
  // Repacked weights cannot be read back, so the runs that are traced do without.
  ModelOptions readable = model->options();
  readable.repack = false;
  model.reset();

  const std::shared_ptr<Model> stock = load(unsharded(readable));
  const Logits expected = run(open(stock));
  Trace trace;
  Context traced = open(stock, trace.recorder());
  run(traced);
  Verdict verdict{error_between(actual, expected), kFloatTolerance};
  if (trace.has_quantized_tensor()) {
    verdict.tolerance = std::max(verdict.tolerance, kNoiseMargin * rounding_noise(stock->options(), expected));
  }

  const auto tolerance = verdict.error > verdict.tolerance ? std::optional(verdict.tolerance) : std::nullopt;
  run(open(load(readable), trace.comparer(tolerance)));
  verdict.first_difference = trace.first_difference();
  return verdict;
}

}  // namespace shardscope::runtime
