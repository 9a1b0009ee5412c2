#include "runtime/devices/device_speed.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <vector>

#include "ggml-cpp.h"
#include "runtime/devices/lavapipe.h"
#include "shard/executor/member_backend.h"
#include "shard/memory/repacking.h"

namespace shardscope::runtime {
namespace {

constexpr int64_t kMatrixWidth = 2048;
constexpr int64_t kMatrixRows = 8192;

/// More than any cache holds, so that the weights come from the device's memory.
constexpr size_t kMostWeightBytes = size_t{256} << 20;

/// Work grows until it takes this long, so that slow devices are not kept busy and fast ones are not misjudged.
constexpr double kLongEnough = 0.015;

/// As bytes of any type, this gives ordinary numbers. Denormal ones would slow a CPU down.
constexpr uint8_t kOrdinaryByte = 0x3c;

double median_seconds(const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kLeastRuns = 5;
  constexpr size_t kMostRuns = 21;
  run();  // It may compile kernels.
  std::vector<double> times;
  for (double total = 0; times.size() < kLeastRuns || (times.size() < kMostRuns && total < kLongEnough);) {
    const Clock::time_point start = Clock::now();
    run();
    total += times.emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// A graph that is built only to be timed.
class Workload {
 public:
  explicit Workload(shard::MemberBackend& backend) : backend_(backend), graph_(ggml_new_graph(context())) {}

  ggml_context* context() const { return context_.get(); }

  /// Weights have a context of their own, since their buffer may be of another type.
  ggml_tensor* new_matrix(ggml_type type) {
    return ggml_new_tensor_2d(weights_.get(), type, kMatrixWidth, kMatrixRows);
  }

  void add(ggml_tensor* result) { ggml_build_forward_expand(graph_, result); }

  void allocate(bool repacks) {
    ggml_backend_dev_t device = backend_.member().device;
    ggml_backend_buffer_type_t plain = ggml_backend_dev_buffer_type(device);
    if (const ggml_tensor* matrix = ggml_get_first_tensor(weights_.get()))
      allocate(weights_.get(), repacks ? shard::buffer_type_for_matrix(device, *matrix) : plain);
    allocate(context(), plain);
  }

  void start() { backend_.start(*graph_); }

  /// Reads a result, since a worker answers nothing else.
  void finish() {
    backend_.start_read(*ggml_graph_node(graph_, -1), 0, sizeof(float));
    backend_.wait();
  }

  double seconds() {
    return median_seconds([this] {
      start();
      finish();
    });
  }

 private:
  static ggml_context* new_context() {
    return ggml_init({GGML_DEFAULT_GRAPH_SIZE * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true});
  }

  void allocate(ggml_context* tensors, ggml_backend_buffer_type_t type) {
    const auto& buffer = buffers_.emplace_back(ggml_backend_alloc_ctx_tensors_from_buft(tensors, type));
    if (!buffer) throw std::runtime_error("it has no free memory");
    ggml_backend_buffer_clear(buffer.get(), kOrdinaryByte);
  }

  shard::MemberBackend& backend_;
  ggml_context_ptr weights_{new_context()};
  ggml_context_ptr context_{new_context()};
  ggml_cgraph* graph_;
  std::vector<ggml_backend_buffer_ptr> buffers_;
};

class SpeedTrial {
 public:
  SpeedTrial(const shard::Member& member, ggml_type type, bool repacks)
      : backend_(member, shard::Setup{{member}}), type_(type), repacks_(repacks) {}

  DeviceSpeed run() {
    DeviceSpeed speed = measure_decoding();
    speed.flops = 2.0 * kMatrixWidth * kMatrixRows *
                  rate(32, 2048, [&](Workload& work, int64_t tokens) { add_products(work, 1, tokens); });
    // New threads may share a core at first, and a card may not have raised its clock yet. So the better of two counts.
    const DeviceSpeed again = measure_decoding();
    speed.handover_seconds = std::min(speed.handover_seconds, again.handover_seconds);
    speed.operation_seconds = std::min(speed.operation_seconds, again.operation_seconds);
    speed.bytes_per_second = std::max(speed.bytes_per_second, again.bytes_per_second);
    measure_attention(speed);
    speed.link_bytes_per_second = link_speed();
    return speed;
  }

 private:
  using Build = std::function<void(Workload&, int64_t)>;

  static constexpr int kOperationsPerRound = 3;
  static constexpr int64_t kHeadSize = 128;
  static constexpr int64_t kManyHeads = 32;
  static constexpr int64_t kCacheHeads = 4;

  DeviceSpeed measure_decoding() {
    DeviceSpeed speed{};
    speed.handover_seconds = idle_seconds_ = time([](Workload& work) { add_small_operations(work, 1); });
    speed.operation_seconds = 1 / (kOperationsPerRound * rate(4, 256, add_small_operations));
    const size_t matrix_bytes = ggml_row_size(type_, kMatrixWidth) * kMatrixRows;
    const Build build = [&](Workload& work, int64_t count) { add_products(work, count, 1); };
    speed.bytes_per_second = double(matrix_bytes) * rate(1, int64_t(kMostWeightBytes / matrix_bytes), build);
    return speed;
  }

  double time(const std::function<void(Workload&)>& build) {
    Workload work(backend_);
    build(work);
    work.allocate(repacks_);
    return work.seconds();
  }

  /// Returns the units of work per second, without the time that any graph takes to start and finish.
  double rate(int64_t least, int64_t most, const Build& build, double enough = kLongEnough) {
    for (int64_t units = least;; units = std::min(4 * units, most)) {
      const double seconds = time([&](Workload& work) { build(work, units); });
      if (seconds >= enough + idle_seconds_ || units == most)
        return double(units) / std::max(seconds - idle_seconds_, seconds / 2);
    }
  }

  /// A norm and a residual, so that a backend can fuse them as it does in a model.
  static void add_small_operations(Workload& work, int64_t rounds) {
    ggml_context* context = work.context();
    ggml_tensor* weight = ggml_new_tensor_1d(context, GGML_TYPE_F32, kMatrixWidth);
    ggml_tensor* value = ggml_new_tensor_1d(context, GGML_TYPE_F32, kMatrixWidth);
    for (int64_t round = 0; round < rounds; ++round)
      value = ggml_add(context, value, ggml_mul(context, ggml_rms_norm(context, value, 1e-5F), weight));
    work.add(value);
  }

  void add_products(Workload& work, int64_t count, int64_t tokens) const {
    ggml_tensor* input = ggml_new_tensor_2d(work.context(), GGML_TYPE_F32, kMatrixWidth, tokens);
    for (int64_t index = 0; index < count; ++index)
      work.add(ggml_mul_mat(work.context(), work.new_matrix(type_), input));
  }

  /// As in a model's cache, the heads of one token lie together.
  static ggml_tensor* new_attention(ggml_context* context, int64_t tokens, int64_t cells, int64_t heads) {
    const auto new_cache = [&] {
      return ggml_permute(context, ggml_new_tensor_3d(context, GGML_TYPE_F16, kHeadSize, kCacheHeads, cells), 0, 2, 1,
                          3);
    };
    ggml_tensor* queries = ggml_new_tensor_3d(context, GGML_TYPE_F32, kHeadSize, tokens, heads);
    ggml_tensor* mask = ggml_new_tensor_2d(context, GGML_TYPE_F16, cells, tokens);
    return ggml_flash_attn_ext(context, queries, new_cache(), new_cache(), mask, 1, 0, 0);
  }

  /// One token's attention takes a time for the cache's bytes, and one for each head that reads them. Two trials with
  /// different numbers of heads tell them apart.
  void measure_attention(DeviceSpeed& speed) {
    speed.attention_bytes_per_second = speed.bytes_per_second;
    speed.decode_attention_flops = speed.prefill_attention_flops = speed.flops;
    const Workload probe(backend_);
    if (!ggml_backend_dev_supports_op(backend_.member().device, new_attention(probe.context(), 1, 256, kManyHeads)))
      return;

    const auto seconds_per_cell = [&](int64_t tokens, int64_t heads) {
      const Build build = [&](Workload& work, int64_t cells) {
        work.add(new_attention(work.context(), tokens, cells, heads));
      };
      // A longer trial would take a CPU to depths that it never works at, where the size of its pages decides.
      return 1 / rate(256, 65536, build, kLongEnough / 8);
    };
    constexpr double kCellBytes = 2.0 * kHeadSize * kCacheHeads * sizeof(ggml_fp16_t);
    constexpr double kHeadFlops = 4.0 * kHeadSize;
    const double few = seconds_per_cell(1, kCacheHeads);
    const double per_head = (seconds_per_cell(1, kManyHeads) - few) / (kManyHeads - kCacheHeads);
    // Noise must not make either faster than a product is.
    speed.decode_attention_flops = kHeadFlops / std::max(per_head, kHeadFlops / speed.flops);
    speed.attention_bytes_per_second =
        kCellBytes / std::max(few - kCacheHeads * per_head, kCellBytes / speed.bytes_per_second);
    constexpr int64_t kTokens = 64;
    speed.prefill_attention_flops = kHeadFlops * kManyHeads * kTokens / seconds_per_cell(kTokens, kManyHeads);
  }

  /// From ordinary memory, as the host's weights are.
  double link_speed() {
    const std::vector<uint8_t> bytes(size_t{8} << 20, kOrdinaryByte);
    Workload work(backend_);
    ggml_tensor* target = ggml_new_tensor_1d(work.context(), GGML_TYPE_I8, int64_t(bytes.size()));
    add_small_operations(work, 1);
    work.allocate(false);
    return double(bytes.size()) / median_seconds([&] {
             ggml_backend_tensor_set(target, bytes.data(), 0, bytes.size());
             work.finish();
           });
  }

  shard::MemberBackend backend_;
  const ggml_type type_;
  const bool repacks_;
  double idle_seconds_ = 0;
};

}  // namespace

DeviceSpeed measure_speed(const shard::Member& member, ggml_type weight_type, bool repacks) {
  fill_descriptor_sets_if_lavapipe(member.device);
  return SpeedTrial(member, weight_type, repacks).run();
}

}  // namespace shardscope::runtime
