#include "shard/executor/cuda/schedule.h"

#include <algorithm>
#include <array>

namespace shardscope::shard::cuda {
namespace {

/// With fewer tokens than this, a product loses more than its overlap gains.
constexpr int64_t kLeastTokensPerPiece = 256;
constexpr int64_t kMostPieces = 4;

/// The longest draft plus the token before it. Longer steps are prefill steps, which never repeat.
constexpr int64_t kMostTokensToReplay = 64;

/// Every card has a kernel for this many tokens, for experts of any quantised type.
constexpr int64_t kMostUnbatchedTokens = 4;

/// The types that ggml's batched kernel for quantised matrices takes.
constexpr std::array kBatchedTypes{
    GGML_TYPE_Q1_0,   GGML_TYPE_Q2_0,    GGML_TYPE_Q4_0,   GGML_TYPE_Q4_1,  GGML_TYPE_Q5_0,    GGML_TYPE_Q5_1,
    GGML_TYPE_Q8_0,   GGML_TYPE_Q2_K,    GGML_TYPE_Q3_K,   GGML_TYPE_Q4_K,  GGML_TYPE_Q5_K,    GGML_TYPE_Q6_K,
    GGML_TYPE_IQ1_S,  GGML_TYPE_IQ2_XXS, GGML_TYPE_IQ2_XS, GGML_TYPE_IQ2_S, GGML_TYPE_IQ3_XXS, GGML_TYPE_IQ3_S,
    GGML_TYPE_IQ4_XS, GGML_TYPE_IQ4_NL,  GGML_TYPE_MXFP4,  GGML_TYPE_NVFP4};

/// Whether ggml may sort a product's tokens by expert on the host. A capture cannot contain that.
bool stops_for_host(const Node& node, int64_t most_batched_tokens) {
  const ggml_tensor& product = node.tensor;
  if (!node.runs || product.op != GGML_OP_MUL_MAT_ID) return false;
  const ggml_type type = product.src[0]->type;
  if (!ggml_is_quantized(type) || product.src[1]->type != GGML_TYPE_F32) return true;
  const bool has_batched_kernel = std::count(kBatchedTypes.begin(), kBatchedTypes.end(), type) != 0;
  return product.ne[2] > std::max(kMostUnbatchedTokens, has_batched_kernel ? most_batched_tokens : 0);
}

bool suits_capture(const Program& program, Cards& cards) {
  int64_t most = INT64_MAX;
  for (int device = 0; device < cards.size(); ++device) most = std::min(most, cards[device].most_batched_tokens());
  return std::none_of(program.graph.begin(), program.graph.end(),
                      [&](const Node& node) { return stops_for_host(node, most); });
}

/// Returns into how many runs of tokens the segment's last product can be cut, to overlap it with its all-reduce.
int count_pieces(const Program& program, const Segment& segment, const AllReduce& reduce) {
  for (int device = 0; device < int(reduce.shards.size()); ++device) {
    const ggml_cgraph graph = segment.graph(program, device);
    const ggml_tensor* product = reduce.shards[device];
    if (graph.n_nodes == 0 || graph.nodes[graph.n_nodes - 1] != product || product->op != GGML_OP_MUL_MAT) return 1;
    if (!ggml_is_matrix(product) || !ggml_is_contiguous(product->src[1])) return 1;
  }
  const int64_t by_size = int64_t(reduce.count() / (2 * kSmallSumValues));
  return int(std::clamp<int64_t>(std::min(reduce.shards[0]->ne[1] / kLeastTokensPerPiece, by_size), 1, kMostPieces));
}

ggml_tensor rows_of(ggml_tensor matrix, int64_t begin, int64_t end) {
  matrix.data = static_cast<char*>(matrix.data) + begin * matrix.nb[1];
  matrix.ne[1] = end - begin;
  matrix.nb[2] = matrix.nb[3] = matrix.ne[1] * matrix.nb[1];
  return matrix;
}

}  // namespace

Schedule::Schedule(const Program& program, Cards& cards)
    : program_(program), cards_(cards), suits_replay_(suits_capture(program, cards)) {
  for (auto instruction = program.instructions.begin(); instruction != program.instructions.end(); ++instruction) {
    if (const auto* segment = std::get_if<Segment>(&*instruction)) {
      const auto* next =
          instruction + 1 == program.instructions.end() ? nullptr : std::get_if<AllReduce>(&instruction[1]);
      const int pieces = next ? count_pieces(program, *segment, *next) : 1;
      if (pieces == 1) {
        add_segment(*segment);
      } else {
        add_overlapped(*segment, *next, pieces);
        ++instruction;
      }
    } else if (const auto* reduce = std::get_if<AllReduce>(&*instruction)) {
      add_wait(add_sum(*reduce, {0, reduce->count()}));
    } else {
      add_conversion(std::get<Convert>(*instruction));
    }
  }
}

void Schedule::queue(int device, const Barrier& barrier) const {
  for (const Stage& stage : stages_) {
    stage(device, &barrier);
    barrier.wait();
  }
}

void Schedule::queue_for_capture() const {
  for (const Stage& stage : stages_) {
    for (int device = 0; device < cards_.size(); ++device) stage(device, nullptr);
  }
}

void Schedule::add_compute(std::function<ggml_cgraph(int device)> graph_of) {
  stages_.emplace_back([this, graph_of = std::move(graph_of)](int device, const Barrier* barrier) {
    if (barrier) return cards_[device].compute(graph_of(device));
    cards_[device].compute_while_captured(graph_of(device));
  });
}

void Schedule::add_segment(const Segment& segment) {
  add_compute([this, &segment](int device) { return segment.graph(program_, device); });
}

void Schedule::add_conversion(const Convert& instruction) {
  suits_replay_ = false;
  stages_.emplace_back([this, &instruction](int device, const Barrier* barrier) {
    cards_.group().backends[device].wait();
    cards_.group().converter.convert(program_, instruction, device, *barrier);
  });
}

/// Each run of tokens is summed while the next is multiplied.
void Schedule::add_overlapped(const Segment& segment, const AllReduce& reduce, int pieces) {
  add_compute([this, &segment](int device) {
    return program_.members[device].view(segment.ranges[device].first, segment.ranges[device].second - 1);
  });
  const int64_t width = reduce.shards[0]->ne[0];
  const int64_t tokens = reduce.shards[0]->ne[1];
  for (int piece = 0; piece < pieces; ++piece) {
    const int64_t begin = tokens * piece / pieces;
    const int64_t end = tokens * (piece + 1) / pieces;
    const size_t first_graph = piece_graphs_.size();
    for (const ggml_tensor* product : reduce.shards) {
      ggml_tensor& part = pieces_.emplace_back(rows_of(*product, begin, end));
      part.src[1] = &pieces_.emplace_back(rows_of(*product->src[1], begin, end));
      piece_graphs_.push_back({&part});
    }
    add_compute(
        [this, first_graph](int device) { return program_.members[device].view(piece_graphs_[first_graph + device]); });
    add_sum(reduce, {size_t(begin * width), size_t(end * width)});
  }
  add_wait(exchanges_.back());
}

const Exchange& Schedule::add_sum(const AllReduce& reduce, Range range) {
  suits_replay_ &= ggml_nrows(reduce.shards[0]) <= kMostTokensToReplay;
  const Exchange& exchange = exchanges_.emplace_back(cards_.transport().all_reduce(reduce.addresses(), range));
  stages_.emplace_back([this](int device, const Barrier* /*barrier*/) { cards_[device].mark_computed(); });
  for (size_t round = 0; round < exchange.rounds.size(); ++round) {
    stages_.emplace_back([this, &exchange, round](int device, const Barrier* /*barrier*/) {
      cards_.start_round(exchange, round, device);
    });
  }
  return exchange;
}

void Schedule::add_wait(const Exchange& exchange) {
  stages_.emplace_back(
      [this, &exchange](int device, const Barrier* /*barrier*/) { cards_.compute_after(exchange, device); });
}

}  // namespace shardscope::shard::cuda
