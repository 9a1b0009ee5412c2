#include "shard/cuda/trial.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "shard/audit.h"
#include "shard/backend.h"
#include "shard/device.h"

namespace shardscope::shard::cuda {
namespace {

constexpr int64_t kWidth = 256;
constexpr int64_t kRowsPerDevice = 32;

/// Enough to reuse every lane and event.
constexpr int kLayers = 3;

/// A prompt that is summed in pieces, and single steps: one to warm up, one to capture, and one to replay.
constexpr int64_t kPromptTokens = 640;
constexpr int kSingleSteps = 3;

/// For a fast path. The plain one has run before it, and had ggml's kernels compiled.
constexpr std::chrono::milliseconds kPatience = std::chrono::seconds(30);

using Values = std::vector<std::vector<float>>;

Setup for_trial(const Setup& given, std::optional<Paths> paths) {
  Setup setup{given.members};
  setup.stall_timeout = paths ? std::min(given.stall_timeout, kPatience) : given.stall_timeout;
  setup.cuda = std::move(paths);
  setup.pattern_of = [devices = given.devices()](const ggml_tensor& weight) {
    const bool is_by_input = std::strcmp(weight.name, "down") == 0;
    std::vector<Pattern::Run> runs;
    runs.reserve(devices);
    for (int device = 0; device < devices; ++device)
      runs.push_back({kRowsPerDevice * (is_by_input ? 1 : kWidth), only(device)});
    return Pattern(runs);
  };
  return setup;
}

/// Feed-forward layers on numbers from -1 to 1, whose sums are exact in any order and at any of CUDA's precisions.
class Network {
 public:
  explicit Network(Setup setup) : device_(std::move(setup)), backend_(device_.setup(), device_.memory()) {
    const int64_t hidden = kRowsPerDevice * device_.setup().devices();
    up_ = ggml_new_tensor_2d(context_.get(), GGML_TYPE_F32, kWidth, hidden);
    down_ = ggml_set_name(ggml_new_tensor_2d(context_.get(), GGML_TYPE_F32, hidden, kWidth), "down");
    weights_.reset(ggml_backend_alloc_ctx_tensors_from_buft(context_.get(), device_.memory().type()));
    if (!weights_) throw Error("there is no room for the trial");
    fill(up_);
    fill(down_);
  }

  /// Every device's part of each step's result.
  Values run() {
    Values values;
    run(kPromptTokens, 1, values);
    run(1, kSingleSteps, values);
    return values;
  }

 private:
  void run(int64_t tokens, int steps, Values& values) {
    ggml_context* context = context_.get();
    ggml_tensor* input = ggml_new_tensor_2d(context, GGML_TYPE_F32, kWidth, tokens);
    ggml_set_input(input);
    ggml_tensor* hidden = ggml_mul_mat(context, up_, input);
    for (int layer = 0; layer < kLayers; ++layer)
      hidden = ggml_mul_mat(context, up_, ggml_sgn(context, ggml_mul_mat(context, down_, ggml_sgn(context, hidden))));
    ggml_cgraph* graph = ggml_new_graph_custom(context, kMostTensors / 2, false);
    ggml_build_forward_expand(graph, hidden);

    if (!ggml_gallocr_alloc_graph(allocator_.get(), graph)) throw Error("there is no room for the trial");
    for (int step = 0; step < steps; ++step) {
      fill(input);
      const std::shared_ptr<const Program> program = backend_.compute(*graph);
      for (const ggml_tensor* shard : program->shards.back()) values.push_back(read_floats(*shard));
    }
  }

  void fill(ggml_tensor* tensor) {
    std::vector<float> values(ggml_nelements(tensor));
    for (float& value : values) value = float(random_() % 3) - 1;
    ggml_backend_tensor_set(tensor, values.data(), 0, ggml_nbytes(tensor));
  }

  static constexpr size_t kMostTensors = 64;

  Device device_;
  ggml_context_ptr context_{
      ggml_init({kMostTensors * ggml_tensor_overhead() + 2 * ggml_graph_overhead_custom(kMostTensors / 2, false),
                 nullptr, true})};
  ggml_backend_buffer_ptr weights_;
  ggml_gallocr_ptr allocator_{ggml_gallocr_new(device_.memory().type())};
  Backend backend_;
  std::minstd_rand random_;
  ggml_tensor* up_;
  ggml_tensor* down_;
};

Values run_network(const Setup& setup, const std::optional<Paths>& paths) {
  auto network = std::make_unique<Network>(for_trial(setup, paths));
  try {
    const Recording recording;
    Values values = network->run();
    if (paths && paths->replays && recording.replays == 0) throw Error("no step could be captured");
    return values;
  } catch (const LostDevice&) {
    // Freeing memory would wait for the device too.
    static_cast<void>(network.release());  // NOLINT(bugprone-unused-return-value)
    throw;
  }
}

/// Whether the work succeeds. If not, the log says what is therefore left out.
template <typename Work>
bool succeeds(const std::string& what, const Work& work) {
  try {
    work();
    return true;
  } catch (const LostDevice&) {
    throw;
  } catch (const Error& error) {
    GGML_LOG_WARN("shard: not using %s: %s\n", what.c_str(), error.what());
    return false;
  }
}

bool is_cuda(const Member& member) {
  ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(member.device);
  return registry && std::strcmp(ggml_backend_reg_name(registry), "CUDA") == 0;
}

}  // namespace

std::optional<Paths> try_fast_paths(const Setup& setup, FastPaths allowed,
                                    const std::function<std::shared_ptr<const Driver>()>& open) {
  const auto cards = std::count_if(setup.members.begin(), setup.members.end(), is_cuda);
  if (allowed == FastPaths::off || cards == 0 || setup.devices() == 1) return std::nullopt;

  std::shared_ptr<const Driver> driver;
  Values expected;
  const auto prepare = [&] {
    if (cards < setup.devices()) throw Error("not all devices are CUDA's");
    driver = open();
    expected = run_network(setup, std::nullopt);
  };
  if (!succeeds("CUDA's fast paths", prepare)) return std::nullopt;

  const auto passes = [&](const std::string& what, const Paths& paths) {
    return succeeds(what, [&] {
      if (run_network(setup, paths) != expected) throw Error("its trial gave other results than the plain path");
    });
  };
  for (const bool uses_peers : {true, false}) {
    if (uses_peers && allowed == FastPaths::host) continue;
    const Paths queued{driver, uses_peers, false};
    const Paths replayed{driver, uses_peers, true};
    if (passes(queued.to_text(), queued)) return passes("replay", replayed) ? replayed : queued;
  }
  return std::nullopt;
}

}  // namespace shardscope::shard::cuda
