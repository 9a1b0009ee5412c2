#include "runtime/inspect/verify.h"

#include <gtest/gtest.h>

#include "support/zoo.h"

namespace shardscope::test {
namespace {

void scale(ggml_tensor& tensor, float factor) {
  ASSERT_EQ(tensor.type, GGML_TYPE_F32);
  auto* values = static_cast<float*>(tensor.data);
  for (int64_t index = 0; index < ggml_nelements(&tensor); ++index) values[index] *= factor;
}

TEST(Verify, PassesASoundSplit) {
  TestDevices members(3);
  const runtime::Verdict verdict = runtime::verify(sharded(stock("qwen35moe-moe"), members));
  EXPECT_LT(verdict.error, verdict.tolerance);
  EXPECT_EQ(verdict.tolerance, 1e-4);
  EXPECT_FALSE(verdict.first_difference);
}

TEST(Verify, StaysStrictWithACoarselyQuantisedCache) {
  TestDevices members(3);
  runtime::ModelOptions options = sharded(stock("qwen3-dense"), members);
  options.key_type = options.value_type = GGML_TYPE_Q4_0;
  const runtime::Verdict verdict = runtime::verify(options);
  EXPECT_LT(verdict.error, verdict.tolerance);
  EXPECT_LT(verdict.tolerance, 0.01);
  EXPECT_FALSE(verdict.first_difference);
}

TEST(Verify, FindsAFaultThatIsSmallerThanTheNoiseOfAQuantisedCache) {
  TestDevices members(3);
  runtime::ModelOptions options = sharded(stock("qwen3-dense"), members);
  options.key_type = options.value_type = GGML_TYPE_Q4_0;
  const double tolerance = runtime::verify(options).tolerance;
  members[2].after_compute = [&](ggml_tensor& node) {
    if (node.name == std::string("result_output")) scale(node, 1.03F);
    return GGML_STATUS_SUCCESS;
  };
  const runtime::Verdict verdict = runtime::verify(options);
  EXPECT_LT(verdict.error, tolerance);
  EXPECT_FALSE(verdict.matches());
  ASSERT_TRUE(verdict.first_difference);
  EXPECT_EQ(verdict.first_difference->device, "T2");
}

TEST(Verify, FindsAWrongShardOfAQuantisedCache) {
  TestDevices members(2);
  runtime::ModelOptions options = sharded(stock("qwen3-dense"), members);
  options.key_type = options.value_type = GGML_TYPE_Q4_0;
  members[0].after_compute = [&](ggml_tensor& node) {
    if (node.op == GGML_OP_FLASH_ATTN_EXT && node.src[1]->type == GGML_TYPE_Q4_0) scale(node, -1);
    return GGML_STATUS_SUCCESS;
  };
  const runtime::Verdict verdict = runtime::verify(options);
  ASSERT_TRUE(verdict.first_difference);
  EXPECT_EQ(verdict.first_difference->op, "FLASH_ATTN_EXT");
  EXPECT_EQ(verdict.first_difference->device, "T0");
}

TEST(Verify, FindsOneWrongShardOfAnAttentionExpertOrStateSpaceWeight) {
  for (const auto& [model, weight] : {std::pair{"llama-dense", "blk.1.attn_q.weight"},
                                      {"qwen3moe-moe", "blk.0.ffn_down_exps.weight"},
                                      {"mamba-dense", "blk.0.ssm_conv1d.weight"}}) {
    SCOPED_TRACE(weight);
    TestDevices members(2);
    members[1].after_write = [name = std::string(weight)](ggml_tensor& shard) {
      if (shard.name == name) scale(shard, -1);
    };
    const runtime::Verdict verdict = runtime::verify(sharded(stock(model), members));
    EXPECT_GT(verdict.error, 1e-4);
    ASSERT_TRUE(verdict.first_difference);
    EXPECT_EQ(verdict.first_difference->node, weight);
    EXPECT_EQ(verdict.first_difference->device, "T1");
  }
}

TEST(Verify, FindsADeviceThatComputesASplitMirroredOrPartialNodeWrongly) {
  for (const std::string faulty : {"ffn_swiglu-0", "ffn_norm-1", "ffn_down-0"}) {
    SCOPED_TRACE(faulty);
    TestDevices members(3);
    members[2].after_compute = [&](ggml_tensor& node) {
      if (node.name == faulty) scale(node, -1);
      return GGML_STATUS_SUCCESS;
    };
    const runtime::Verdict verdict = runtime::verify(sharded(stock("llama-dense"), members));
    ASSERT_TRUE(verdict.first_difference);
    EXPECT_EQ(verdict.first_difference->node, faulty);
    EXPECT_EQ(verdict.first_difference->device, "T2");
    EXPECT_EQ(verdict.first_difference->occurrence, 0);
  }
}

TEST(Verify, TellsANodeFromAnEarlierOneOfTheSameName) {
  TestDevices members(2);
  int norms = 0;
  members[1].after_compute = [&](ggml_tensor& node) {
    // A layer has two: before attention, and before the feed-forward block.
    if (node.name == std::string("norm-0") && ++norms % 2 == 0) scale(node, -1);
    return GGML_STATUS_SUCCESS;
  };
  const runtime::Difference first = runtime::verify(sharded(stock("llama-dense"), members)).first_difference.value();
  EXPECT_EQ(first.node, "norm-0");
  EXPECT_EQ(first.occurrence, 1);
}

}  // namespace
}  // namespace shardscope::test
