#include "runtime/inspect/verify.h"

#include <algorithm>
#include <array>
#include <random>

#include "runtime/inspect/trace.h"
#include "runtime/placement/dry_run.h"
#include "runtime/sequence/context.h"
#include "shard/memory/floats.h"
#include "shard/split/rules.h"

namespace shardscope::runtime {
namespace {

constexpr double kFloatTolerance = 1e-4;

/// Quantisation magnifies any change in the order of sums. A few noisy runs measure that effect to within this factor.
constexpr double kNoiseMargin = 10;
constexpr int kNoiseRuns = 2;

constexpr uint32_t kShortContext = 256;

constexpr size_t kBatchTokens = 12;
constexpr size_t kSingleTokens = 4;

using Logits = std::array<std::vector<float>, 2>;  // Of the batch, and of the single steps.

std::shared_ptr<Model> load(const ModelOptions& options) {
  LoadControl control;
  return std::make_shared<Model>(options, plan_load(options), control);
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
    context.process(tokens, tokens.size());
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
  options.stages = {{{{"CPU", ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU)}}}};
  options.expert_cache = 0;
  options.max_buffer = SIZE_MAX;
  options.draft = {};
  return options;
}

/// Perturbs each element of each product by up to half precision's rounding error, as a device's kernels may.
ContextShape with_rounding_errors(std::minstd_rand& random) {
  ContextShape shape;
  shape.observer_data = &random;
  shape.observer = [](ggml_tensor* node, bool is_asking, void* source) {
    if (is_asking) return shard::is_matrix_product(*node) && node->type == GGML_TYPE_F32;
    constexpr float kHalfRounding = 0x1p-11F;
    std::uniform_real_distribution<float> factor(1 - kHalfRounding, 1 + kHalfRounding);
    auto* values = static_cast<float*>(node->data);
    for (int64_t index = 0; index < ggml_nelements(node); ++index) {
      values[index] *= factor(*static_cast<std::minstd_rand*>(source));
    }
    return true;
  };
  return shape;
}

/// Estimates how far two correct runs can differ. Reordering stock runs would not show that, as they may agree exactly.
double rounding_noise(const std::shared_ptr<Model>& stock, const Logits& expected) {
  std::minstd_rand random;
  double noise = 0;
  for (int count = 0; count < kNoiseRuns; ++count) {
    noise = std::max(noise, error_between(run(open(stock, with_rounding_errors(random))), expected));
  }
  return noise;
}

Verdict compare_with_stock(const ModelOptions& options) {
  std::shared_ptr<Model> model = load(options);
  const Logits actual = run(open(model));
  // Repacked weights cannot be read back, so the traced runs do not repack.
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
    verdict.tolerance = std::max(verdict.tolerance, kNoiseMargin * rounding_noise(stock, expected));
  }

  const auto tolerance = verdict.error > verdict.tolerance ? std::optional(verdict.tolerance) : std::nullopt;
  run(open(load(readable), trace.comparer(tolerance)));
  verdict.first_difference = trace.first_difference();
  return verdict;
}

ModelOptions with_float_cache(ModelOptions options) {
  options.key_type = options.value_type = GGML_TYPE_F16;
  // The user's context may fit in memory only with a quantised cache.
  options.context = options.context > 0 ? std::min(options.context, kShortContext) : kShortContext;
  return options;
}

}  // namespace

Verdict verify(const ModelOptions& options) {
  Verdict verdict = compare_with_stock(options);
  if (!verdict.matches() || (!ggml_is_quantized(options.key_type) && !ggml_is_quantized(options.value_type))) {
    return verdict;
  }
  // A quantised cache's noise can hide a small fault elsewhere, which a float cache then shows.
  Verdict stricter = compare_with_stock(with_float_cache(options));
  return stricter.matches() ? verdict : stricter;
}

}  // namespace shardscope::runtime
