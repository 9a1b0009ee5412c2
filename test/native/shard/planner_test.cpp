#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "support/layers.h"
#include "support/test_device.h"

namespace shardscope::test {
namespace {

/// A graph planned for test devices and run on them. The run must match the CPU's and gather nothing.
struct Planned {
  Planned(const Sketch::Build& build, const std::vector<double>& shares)
      : members(shares.size()), plan(Sketch(build, 1).plan(shares)), device(setup()), sketch(build, 1) {
    EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(build, 1).run(cpu())), 1e-8);
    EXPECT_EQ(count_collectives(sketch.programs(), "all-gather"), 0);
  }

  shard::Setup setup() {
    shard::Setup setup = members.setup();
    setup.follow(plan);
    return setup;
  }

  const ggml_tensor& tensor(const std::string& name) const {
    return *ggml_graph_get_tensor(&sketch.graph(), name.c_str());
  }
  std::string columns(const std::string& name) const { return to_text(plan.pattern_of(tensor(name))); }
  std::string rows(const std::string& name) const {
    return to_text(plan.pattern_of(tensor(name)).scaled(1, tensor(name).ne[0]));
  }

  TestDevices members;
  shard::Plan plan;
  shard::Device device;
  Sketch sketch;
};

Sketch::Build block(const std::function<ggml_tensor*(Sketch&, ggml_tensor*)>& body) {
  return [=](Sketch& s) {
    ggml_tensor* x = input(s);
    return residual(s, body(s, x), x);
  };
}

Sketch::Build attention_block(const Attention& options) {
  return block([=](Sketch& s, ggml_tensor* x) { return attention(s, x, options); });
}

Sketch::Build feed_forward_block(int64_t width, ggml_type up_type = GGML_TYPE_F32,
                                 ggml_type down_type = GGML_TYPE_F32) {
  return block([=](Sketch& s, ggml_tensor* x) { return feed_forward(s, x, width, up_type, down_type); });
}

std::vector<double> equal(int devices) {
  return std::vector<double>(devices, 1);
}

TEST(Planner, SplitsAFeedForwardByColumnAndRow) {
  const Planned planned(feed_forward_block(512), {3, 1});
  EXPECT_EQ(to_text(*planned.sketch.programs().at(0)),
            "gate = MUL_MAT: split 384:0 128:1 (column-parallel)\n"
            "up = MUL_MAT: split 384:0 128:1 (column-parallel)\n"
            "hidden = SWIGLU: split 384:0 128:1 (gate)\n"
            "down = MUL_MAT: partial (row-parallel)\n"
            "all-reduce down\n"
            "sum = ADD: mirrored (mirrored)\n"
            "norm = RMS_NORM: mirrored (mirrored)\n");
}

TEST(Planner, SplitsAttentionAndItsCacheByGroupsOfHeads) {
  const Planned planned(attention_block({8, 4}), equal(2));
  EXPECT_EQ(planned.rows("q"), "128:0 128:1");
  EXPECT_EQ(planned.rows("k"), "64:0 64:1");
  EXPECT_EQ(planned.columns("cache_v"), "64:0 64:1");
  EXPECT_EQ(planned.columns("out"), "128:0 128:1");
  EXPECT_EQ(count_collectives(planned.sketch.programs(), "all-reduce"), 1);
}

TEST(Planner, SplitsEachPartOfAFusedProjection) {
  EXPECT_EQ(Planned(attention_block({8, 2, true}), equal(2)).rows("qkv"), "128:0 128:1 32:0 32:1 32:0 32:1");
}

TEST(Planner, ReplicatesKvHeadsWhereDevicesOutnumberThem) {
  const Planned four(attention_block({8, 2}), equal(4));
  EXPECT_EQ(four.rows("q"), "64:0 64:2 64:1 64:3");
  EXPECT_EQ(four.columns("cache_k"), "32:0,2 32:1,3");

  const Planned single_kv_head(attention_block({8, 1}), equal(4));
  EXPECT_EQ(single_kv_head.rows("q"), "64:0 64:1 64:2 64:3");
  EXPECT_EQ(single_kv_head.columns("cache_k"), "1:all");
}

TEST(Planner, KeepsTwoGroupsTogetherWhereAQuantisationBlockStraddlesThem) {
  // As in Qwen2.5 7B: a block is two heads, and a group an odd number.
  const Planned planned(attention_block({12, 4, false, "", 16, GGML_TYPE_Q8_0}), equal(4));
  EXPECT_EQ(planned.rows("q"), "96:0 96:1");
}

TEST(Planner, DealsLargeHeadsInFoursAsCudaNeedsThem) {
  const Planned planned(attention_block({20, 1, false, "", 576}), equal(2));
  EXPECT_EQ(planned.rows("q"), std::to_string(12 * 576) + ":0 " + std::to_string(8 * 576) + ":1");
}

TEST(Planner, SplitsLatentAttentionByHeadAroundItsMirroredCache) {
  constexpr int64_t kHeads = 4;
  constexpr int64_t kRank = 64;
  const auto latent = [](Sketch& s, ggml_tensor* x) {
    ggml_tensor* cache = s.weight("cache", {kRank, 8}, GGML_TYPE_F16);
    ggml_tensor* compressed = ggml_rms_norm(s, ggml_mul_mat(s, s.weight("kv_a", {kWidth, kRank}), x), 1e-5F);
    ggml_build_forward_expand(&s.graph(), ggml_set_rows(s, cache, compressed, s.indices({0, 1, 2})));
    ggml_tensor* q = ggml_mul_mat(s, s.weight("q", {kWidth, kHeads * kRank}), x);
    q = ggml_permute(s, ggml_reshape_3d(s, q, kRank, kHeads, kTokens), 0, 2, 1, 3);
    ggml_tensor* absorbed = ggml_mul_mat(s, s.weight("k_b", {kRank, kRank, kHeads}), q);
    ggml_tensor* mixed = ggml_flash_attn_ext(s, absorbed, cache, cache, nullptr, 1e-3F, 0, 0);
    ggml_tensor* v = ggml_mul_mat(s, s.weight("v_b", {kRank, kRank, kHeads}), ggml_permute(s, mixed, 0, 2, 1, 3));
    ggml_tensor* joined = ggml_cont_2d(s, ggml_permute(s, v, 0, 2, 1, 3), kHeads * kRank, kTokens);
    return ggml_mul_mat(s, s.weight("out", {kHeads * kRank, kWidth}), joined);
  };
  const Planned planned(block(latent), equal(2));
  for (const char* name : {"q", "k_b", "v_b"}) EXPECT_EQ(planned.rows(name), "128:0 128:1") << name;
  EXPECT_EQ(planned.columns("cache"), "1:all");
  EXPECT_EQ(count_collectives(planned.sketch.programs(), "all-reduce"), 1);
}

TEST(Planner, GivesTheSameBitsOnEveryRunWhateverTheDevicesPace) {
  for (const int devices : {3, 4}) {
    Planned planned(attention_block({8, 2}), equal(devices));
    const Values first = planned.sketch.run(planned.device.get());
    for (int device = 0; device < devices; ++device) {
      planned.members[device].after_compute = [random = std::mt19937(device)](ggml_tensor&) mutable {
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
        return GGML_STATUS_SUCCESS;
      };
    }
    for (int run = 0; run < 20; ++run) ASSERT_TRUE(planned.sketch.run(planned.device.get()) == first);
  }
}

TEST(Planner, CutsLinkedTensorsWhereTheLargestBlocksAllow) {
  const Planned planned(feed_forward_block(1024, GGML_TYPE_Q4_0, GGML_TYPE_Q6_K), equal(3));
  EXPECT_EQ(planned.columns("w_down"), "512:0 256:1 256:2");
  EXPECT_EQ(planned.rows("w_up"), "512:0 256:1 256:2");
  EXPECT_EQ(planned.rows("w_gate"), "512:0 256:1 256:2");
}

TEST(Planner, LeavesDevicesEmptyWhereExpertsHaveTooFewBlocksAndReducesOnce) {
  for (const int devices : {3, 4}) {
    const Planned planned(block([](Sketch& s, ggml_tensor* x) { return experts(s, x, 512, GGML_TYPE_Q4_K); }),
                          equal(devices));
    EXPECT_EQ(planned.columns("down_experts"), "256:0 256:1");
    EXPECT_EQ(count_collectives(planned.sketch.programs(), "all-reduce"), 1);
    EXPECT_NE(to_text(*planned.sketch.programs().at(0)).find("all-reduce experts\n"), std::string::npos);
  }
}

TEST(Planner, SumsAfterTheExpertsAreAddedUpEvenIfTheyHaveBiases) {
  for (const std::vector<double>& shares : {equal(2), {0, 1, 2}}) {
    const Planned planned(block([](Sketch& s, ggml_tensor* x) { return experts(s, x, 64, GGML_TYPE_F32, true); }),
                          shares);
    EXPECT_EQ(count_collectives(planned.sketch.programs(), "all-reduce"), 1);
    EXPECT_NE(to_text(*planned.sketch.programs().at(0)).find("all-reduce experts\n"), std::string::npos);
  }
}

TEST(Planner, CutsAWideMatrixInWholeTilesOf128Rows) {
  const Planned planned(feed_forward_block(14336, GGML_TYPE_Q4_0, GGML_TYPE_Q4_0), {24, 12.45});
  EXPECT_EQ(planned.rows("w_up"), "9472:0 4864:1");
}

TEST(Planner, TakesItsAlignmentsFromTheDevices) {
  const Sketch sketch(attention_block({20, 1, false, "", 576}), 1);
  const ggml_tensor& out = *ggml_graph_get_tensor(&sketch.graph(), "out");
  const auto heads_on_first = [&](const shard::Alignments& alignments) {
    return sketch.plan({1, 1}, {2, nullptr, alignments}).pattern_of(out).held_before(0, out.ne[0]) / 576;
  };
  EXPECT_EQ(heads_on_first({}), 10);
  EXPECT_EQ(heads_on_first({1, 1, {{576, 4}}}), 12);
  EXPECT_EQ(heads_on_first({1, 1, {{512, 4}, {513, 1}}}), 10);
}

TEST(Planner, MarksWhatIsOnlyMultipliedByAsAMatrix) {
  const Planned planned(attention_block({8, 2}), equal(2));
  for (const char* name : {"q", "k", "v", "out"}) EXPECT_TRUE(planned.plan.is_matrix(planned.tensor(name))) << name;
  EXPECT_FALSE(planned.plan.is_matrix(planned.tensor("cache_k")));

  const auto tied = [](Sketch& s) {
    ggml_tensor* embedding = s.weight("embedding", {kWidth, 64});
    return ggml_mul_mat(s, embedding, ggml_rms_norm(s, ggml_get_rows(s, embedding, s.indices({kTokens}, 64)), 1e-5F));
  };
  const Planned read_too(tied, equal(2));
  EXPECT_FALSE(read_too.plan.is_matrix(read_too.tensor("embedding")));
}

TEST(Planner, CarriesRoundingFromLayerToLayer) {
  constexpr int kLayers = 10;
  const Sketch::Build stack = [](Sketch& s) {
    ggml_tensor* x = input(s);
    for (int layer = 0; layer < kLayers; ++layer)
      x = residual(s, attention(s, x, {3, 3, false, std::to_string(layer)}), x);
    return x;
  };
  const Sketch sketch(stack, 1);
  for (const auto& [shares, expected] : {std::pair{equal(2), 15}, {{7, 3}, 21}, {{1, 0}, 30}, {equal(5), 6}}) {
    const shard::Plan plan = sketch.plan(shares);
    int64_t heads = 0;
    for (int layer = 0; layer < kLayers; ++layer) {
      const ggml_tensor* out = ggml_graph_get_tensor(&sketch.graph(), (std::to_string(layer) + "out").c_str());
      heads += plan.pattern_of(*out).held_before(0, out->ne[0]) / kHeadSize;
    }
    EXPECT_EQ(heads, expected);
  }
}

TEST(Planner, SplitsALargeMatrixByItsInputIfItsOutputIsNeededWhole) {
  const Planned planned(attention_block({1, 1}), equal(2));
  EXPECT_EQ(planned.columns("q"), "128:0 128:1");
  EXPECT_EQ(planned.columns("cache_k"), "1:all");
}

}  // namespace
}  // namespace shardscope::test
