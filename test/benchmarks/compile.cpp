// Times what a graph of a new shape costs before it can run, for a transformer of 4,000 nodes and one of 40,000.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "ggml-cpp.h"
#include "shard/compile/lower.h"
#include "shard/ggml/device.h"
#include "shard/memory/result_sizes.h"
#include "shard/planner/planner.h"

namespace shardscope::shard {
namespace {

constexpr int64_t kWidth = 4096;
constexpr int64_t kHidden = 14336;
constexpr int64_t kHeadSize = 128;
constexpr int64_t kCacheWidth = 1024;
constexpr int64_t kCells = 256;
constexpr int kRounds = 21;

template <typename Work>
double time(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// A generation step of Llama's layers, as llama.cpp builds it, on two shards without memory.
class Transformer {
 public:
  explicit Transformer(int nodes)
      : weights_(new_context(nodes)),
        nodes_(new_context(nodes)),
        graph_(ggml_new_graph_custom(nodes_.get(), 2 * size_t(nodes), false)) {
    ggml_tensor* x = ggml_new_tensor_1d(nodes_.get(), GGML_TYPE_F32, kWidth);
    while (graph_->n_nodes < nodes) ggml_build_forward_expand(graph_, x = feed_forward(attention(x)));

    ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
    Setup setup{{{"CPU0", cpu}, {"CPU1", cpu}}};
    setup.is_dry = true;
    std::vector<Graph> graphs;
    graphs.emplace_back(*graph_, [](const Node& root) {
      return Location{root.is_given && root.tensor.name[0] == 'w' ? MemoryKind::planned : MemoryKind::compute, {}};
    });
    setup.follow(make_plan(std::move(graphs), setup.capabilities(), {1, 1}));
    device_.emplace(setup);
    buffer_.reset(ggml_backend_alloc_ctx_tensors_from_buft(weights_.get(), device_->memory().type()));
    result_sizes_.emplace(device_->setup(), device_->memory());
  }

  double time_sizing() {
    return time([&] { result_sizes_->assign(*graph_); });
  }

  void allocate() {
    allocator_.reset(ggml_gallocr_new(device_->memory().type()));
    ggml_gallocr_alloc_graph(allocator_.get(), graph_);
  }

  double time_copying() {
    std::optional<Graph> copy;
    return time([&] { copy.emplace(capture()).fingerprint(); });
  }

  double time_compiling() {
    Scratch scratch(device_->memory());
    Graph copy = capture();
    std::shared_ptr<Program> program;
    return time([&] { program = compile(std::move(copy), device_->setup(), scratch); });
  }

 private:
  static ggml_context* new_context(size_t nodes) {
    return ggml_init(
        {2 * nodes * ggml_tensor_overhead() + ggml_graph_overhead_custom(2 * nodes, false), nullptr, true});
  }

  Graph capture() const {
    return {*graph_, [&](const Node& root) { return device_->memory().locate(root.tensor); }};
  }

  ggml_tensor* weight(int64_t columns, int64_t rows, ggml_type type = GGML_TYPE_F16) {
    return ggml_format_name(ggml_new_tensor_2d(weights_.get(), type, columns, rows), "w%d", weight_count_++);
  }

  ggml_tensor* norm(ggml_tensor* x) {
    return ggml_mul(nodes_.get(), ggml_rms_norm(nodes_.get(), x, 1e-5F), weight(kWidth, 1, GGML_TYPE_F32));
  }

  ggml_tensor* attention(ggml_tensor* x) {
    ggml_context* c = nodes_.get();
    ggml_tensor* normed = norm(x);
    const auto heads = [&](int64_t width) {
      return ggml_reshape_2d(c, ggml_mul_mat(c, weight(kWidth, width), normed), kHeadSize, width / kHeadSize);
    };
    const auto rotated = [&](int64_t width) { return ggml_rope(c, heads(width), position_, kHeadSize, 0); };
    const auto cached = [&](ggml_tensor* values) {
      ggml_tensor* cache = weight(kCacheWidth, kCells);
      ggml_build_forward_expand(graph_, ggml_set_rows(c, cache, ggml_view_1d(c, values, kCacheWidth, 0), cell_));
      ggml_tensor* by_head =
          ggml_view_3d(c, cache, kHeadSize, kCacheWidth / kHeadSize, kCells, kHeadSize * cache->nb[0], cache->nb[1], 0);
      return ggml_permute(c, by_head, 0, 2, 1, 3);
    };
    ggml_tensor* q = ggml_permute(c, rotated(kWidth), 0, 2, 1, 3);
    ggml_tensor* k = cached(rotated(kCacheWidth));
    ggml_tensor* mixed = ggml_flash_attn_ext(c, q, k, cached(heads(kCacheWidth)), nullptr, 1, 0, 0);
    return ggml_add(c, ggml_mul_mat(c, weight(kWidth, kWidth), ggml_reshape_1d(c, mixed, kWidth)), x);
  }

  ggml_tensor* feed_forward(ggml_tensor* x) {
    ggml_context* c = nodes_.get();
    ggml_tensor* normed = norm(x);
    ggml_tensor* gate = ggml_mul_mat(c, weight(kWidth, kHidden), normed);
    ggml_tensor* hidden = ggml_swiglu_split(c, gate, ggml_mul_mat(c, weight(kWidth, kHidden), normed));
    return ggml_add(c, ggml_mul_mat(c, weight(kHidden, kWidth), hidden), x);
  }

  ggml_context_ptr weights_;
  ggml_context_ptr nodes_;
  ggml_cgraph* graph_;
  ggml_tensor* position_ = ggml_new_tensor_1d(nodes_.get(), GGML_TYPE_I32, 1);
  ggml_tensor* cell_ = ggml_new_tensor_1d(nodes_.get(), GGML_TYPE_I64, 1);
  int weight_count_ = 0;
  std::optional<Device> device_;
  ggml_backend_buffer_ptr buffer_;
  std::optional<ResultSizes> result_sizes_;
  ggml_gallocr_ptr allocator_;
};

/// The medians for both graphs, timed in turn.
void report(const char* name, Transformer& small, Transformer& large, double (Transformer::*measure)()) {
  std::vector<double> times[2];
  for (int run = 0; run < 2 * kRounds; ++run) times[run % 2].push_back(((run % 2 == 0 ? small : large).*measure)());
  for (std::vector<double>& own : times) std::sort(own.begin(), own.end());
  const double medians[] = {times[0][kRounds / 2], times[1][kRounds / 2]};
  std::printf("%-24s%12.1f%14.1f%8.1f×\n", name, medians[0], medians[1], medians[1] / medians[0]);
}

void run() {
  Transformer small(4000);
  Transformer large(40000);
  std::printf("%-24s%12s%14s\n", "milliseconds: median", "4,000 nodes", "40,000 nodes");
  report("size compute memory", small, large, &Transformer::time_sizing);
  small.allocate();
  large.allocate();
  report("copy and fingerprint", small, large, &Transformer::time_copying);
  report("derive and lower", small, large, &Transformer::time_compiling);
}

}  // namespace
}  // namespace shardscope::shard

int main() {
  ggml_backend_load_all_from_path(BACKEND_FOLDER);
  shardscope::shard::run();
}
