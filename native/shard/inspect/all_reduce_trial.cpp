#include "shard/inspect/all_reduce_trial.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "shard/ggml/backend.h"
#include "shard/ggml/device.h"
#include "shard/memory/floats.h"

namespace shardscope::shard {
namespace {

constexpr int64_t kTrialWidth = 4096;
constexpr int64_t kTermsPerDevice = 4;

struct Workload {
  int64_t tokens;
  int sums;  ///< Per step. At least three, so that every lane and event is reused.
  int warm_up_steps;
  int most_timed_steps;
  double tolerance;  ///< For the normalised squared error.
  bool is_replayed = false;
};

/// F32 gives an error of about 1e-14. One lost value in a prefill step gives 1e-7, and F16 gives about as much.
constexpr double kExactTolerance = 1e-11;
constexpr double kNarrowTolerance = 1e-3;

/// Timed steps stop early once they have taken this long.
constexpr std::chrono::milliseconds kTimingBudget{200};

Setup for_trial(const Setup& given) {
  Setup setup{given.members};
  setup.path = given.path;
  setup.insists_on_path = true;
  setup.stall_timeout = given.stall_timeout;
  std::vector<Pattern::Run> runs;
  runs.reserve(given.devices());
  for (int device = 0; device < given.devices(); ++device) runs.push_back({kTermsPerDevice, only(device)});
  setup.pattern_of = [pattern = Pattern(runs)](const ggml_tensor&) { return pattern; };
  return setup;
}

/// A chain of row-parallel products whose results are added up. The operands are small integers, so any kernel is
/// exact. Every second product is scaled before its all-reduce, so that its summands need all their bits.
class Chain {
 public:
  Chain(const Setup& setup, Workload workload)
      : workload_(workload), device_(for_trial(setup)), backend_(device_.setup(), device_.memory()) {
    ggml_context* context = context_.get();
    const int64_t terms = kTermsPerDevice * setup.devices();
    for (int sum = 0; sum < workload.sums; ++sum)
      weights_.push_back({ggml_new_tensor_2d(context, GGML_TYPE_F32, terms, kTrialWidth)});
    weight_memory_.reset(ggml_backend_alloc_ctx_tensors_from_buft(context, device_.memory().type()));

    input_.tensor = ggml_new_tensor_2d(context, GGML_TYPE_F32, terms, workload.tokens);
    scale_.tensor = ggml_new_tensor_1d(context, GGML_TYPE_F32, kTrialWidth);
    for (ggml_tensor* input : {input_.tensor, scale_.tensor}) ggml_set_input(input);
    ggml_tensor* total = scale_.tensor;
    for (int sum = 0; sum < workload.sums; ++sum) {
      ggml_tensor* product = ggml_mul_mat(context, weights_[sum].tensor, input_.tensor);
      total = ggml_add(context, is_scaled(sum) ? ggml_mul(context, product, scale_.tensor) : product, total);
    }
    graph_ = ggml_new_graph(context);
    ggml_build_forward_expand(graph_, total);
    if (!weight_memory_ || !ggml_gallocr_alloc_graph(allocator_.get(), graph_))
      throw Error("there is no room for the trial");
    for (Operand& weight : weights_) fill(weight, whole_numbers_);
  }

  /// Returns the microseconds per sum in the median step.
  double measure() {
    const Recording recording;
    for (int step = 0; step < workload_.warm_up_steps; ++step) run_step();
    if (workload_.is_replayed && recording.replays == 0) throw Unavailable("no step could be captured");
    std::vector<Span::Clock::duration> times;
    for (Span::Clock::duration spent{}; spent < kTimingBudget && int(times.size()) < workload_.most_timed_steps;)
      spent += times.emplace_back(run_step());
    std::sort(times.begin(), times.end());
    return std::chrono::duration<double, std::micro>(times[(times.size() - 1) / 2]).count() / workload_.sums;
  }

 private:
  struct Operand {
    ggml_tensor* tensor = nullptr;
    std::vector<float> values;
  };

  static bool is_scaled(int sum) { return sum % 2 == 1; }

  /// Each step gets new inputs, so that stale results cannot pass.
  Span::Clock::duration run_step() {
    fill(input_, whole_numbers_);
    fill(scale_, fractions_);
    const Span::Time begin = Span::Clock::now();
    const std::shared_ptr<const Program> program = backend_.compute(*graph_);
    const Span::Clock::duration time = Span::Clock::now() - begin;
    check(program->shards.back());
    return time;
  }

  void check(const Shards& totals) const {
    const std::vector<float> expected = expected_total();
    std::vector<float> first;
    for (size_t device = 0; device < totals.size(); ++device) {
      const std::vector<float> actual = read_floats(*totals[device]);
      const std::string& name = device_.setup().members[device].name;
      if (normalized_error(actual, expected) > workload_.tolerance) throw Error("it gave " + name + " wrong sums");
      if (device == 0) first = actual;
      if (actual != first) throw Error("it gave " + name + " other bits than the first device");
    }
  }

  std::vector<float> expected_total() const {
    // A product is linear in its weights, so two merged matrices can replace all of them.
    const size_t terms = input_.tensor->ne[0];
    std::array<std::vector<float>, 2> merged;
    for (int sum = 0; sum < workload_.sums; ++sum) {
      std::vector<float>& into = merged[is_scaled(sum) ? 1 : 0];
      into.resize(weights_[sum].values.size());
      std::transform(into.begin(), into.end(), weights_[sum].values.begin(), into.begin(), std::plus<>());
    }
    std::vector<float> total(workload_.tokens * kTrialWidth);
    for (size_t index = 0; index < total.size(); ++index) {
      const size_t column = index % kTrialWidth;
      const float* input = &input_.values[index / kTrialWidth * terms];
      const auto product = [&](const std::vector<float>& weights) {
        return std::inner_product(input, input + terms, &weights[column * terms], 0.0F);
      };
      total[index] = product(merged[0]) + (product(merged[1]) + 1) * scale_.values[column];
    }
    return total;
  }

  template <typename Distribution>
  void fill(Operand& operand, Distribution& distribution) {
    operand.values.resize(ggml_nelements(operand.tensor));
    for (float& value : operand.values) value = float(distribution(random_));
    ggml_backend_tensor_set(operand.tensor, operand.values.data(), 0, ggml_nbytes(operand.tensor));
  }

  static constexpr size_t kMostTensors = 256;

  Workload workload_;
  Device device_;
  ggml_context_ptr context_{ggml_init({kMostTensors * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true})};
  ggml_backend_buffer_ptr weight_memory_;
  ggml_gallocr_ptr allocator_{ggml_gallocr_new(device_.memory().type())};
  Backend backend_;
  ggml_cgraph* graph_;

  std::vector<Operand> weights_;
  Operand input_;
  Operand scale_;
  std::minstd_rand random_;
  std::uniform_int_distribution<int> whole_numbers_{-7, 7};
  std::uniform_real_distribution<float> fractions_{0.5F, 1.5F};
};

double measure_chain(const Setup& setup, const Workload& workload) {
  std::unique_ptr<Chain> chain;
  try {
    chain = std::make_unique<Chain>(setup, workload);
  } catch (const Error& error) {
    throw Unavailable(error.what());
  }
  try {
    return chain->measure();
  } catch (const LostDevice&) {
    // Freeing memory would wait for the device too.
    static_cast<void>(chain.release());  // NOLINT(bugprone-unused-return-value)
    throw;
  }
}

}  // namespace

SumTimes try_path(const Setup& setup) {
  // CUDA captures a graph the second time that it runs.
  const double decode = measure_chain(setup, {1, 32, 3, 9, kExactTolerance, setup.path.replays});
  return {decode, measure_chain(setup, {512, 3, 1, 3, setup.path.narrows ? kNarrowTolerance : kExactTolerance})};
}

}  // namespace shardscope::shard
