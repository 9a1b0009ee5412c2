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

Logits run(const std::shared_ptr<Model>& model, ContextShape shape) {
  const size_t batch = std::min<size_t>(kBatchTokens, model->options().batch);
  const int vocabulary = llama_vocab_n_tokens(model->vocabulary().get());
  shape.outputs = uint32_t(batch);
  Context context(model, shape);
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

double error_between(const Logits& actual, const Logits& expected) {
  return std::max(shard::normalized_error(actual[0], expected[0]), shard::normalized_error(actual[1], expected[1]));
}

ModelOptions unsharded(ModelOptions options, uint32_t batch) {
  options.mode = Mode::single;
  options.devices = {{"CPU", ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU)}};
  options.max_buffer = SIZE_MAX;
  options.batch = batch;
  return options;
}

/// The error of a stock run that sums in another order: with the other attention kernel, and an unquantised cache.
double rounding_noise(ModelOptions stock, const Logits& expected) {
  stock.flash_attention = !stock.flash_attention.value_or(true);
  stock.key_type = stock.value_type = GGML_TYPE_F16;
  return error_between(run(load(stock), {}), expected);
}

}  // namespace

Verdict verify(const ModelOptions& options) {
  ModelOptions readable = options;
  readable.repack = false;
  const std::shared_ptr<Model> model = load(readable);
  const std::shared_ptr<Model> stock = load(unsharded(readable, model->options().batch));

  Trace trace;
  run(stock, trace.recorder());
  const Logits expected = run(stock, {});
  Verdict verdict{error_between(run(model, {}), expected), kFloatTolerance};
  if (trace.has_quantized_tensor()) {
    verdict.tolerance = std::max(verdict.tolerance, kNoiseMargin * rounding_noise(stock->options(), expected));
  }

  run(model, trace.comparer(verdict.error > verdict.tolerance ? std::optional(verdict.tolerance) : std::nullopt));
  verdict.first_difference = trace.first_difference();
  return verdict;
}

}  // namespace shardscope::runtime
