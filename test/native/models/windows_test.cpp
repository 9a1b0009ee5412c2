#include <gtest/gtest.h>

#include "llama-ext.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

/// A sequence that is several times as long as its sliding window's cache, beside one that keeps all tokens.
class Windows : public testing::TestWithParam<const char*> {
 protected:
  static constexpr int kStep = 32;

  static runtime::ModelOptions options() {
    runtime::ModelOptions options = stock(GetParam());
    options.context = 1024;
    options.draft = {runtime::Draft::Kind::ngram};
    return options;
  }

  static runtime::ContextShape shape(bool keeps_all_tokens) {
    runtime::ContextShape shape;
    shape.keeps_all_tokens = keeps_all_tokens;
    shape.drafts = true;
    return shape;
  }

  static void read_until(runtime::Context& context, int length) {
    for (int start = int(context.length()); start < length; start += kStep)
      context.process(tokens(start, std::min(kStep, length - start)), 0);
  }

  void expect_logits_of_a_whole_cache() {
    runtime::Context whole(load(options()), shape(true));
    read_until(whole, int(windowed_.length()));
    for (runtime::Context* context : {&whole, &windowed_}) context->process(tokens(5, 3), 1);
    EXPECT_LT(worst_error({windowed_.logits()}, {whole.logits()}), 1e-4);
  }

  TestDevices members_{2};
  runtime::Context windowed_{load(sharded(options(), members_)), shape(false)};
};

TEST_P(Windows, TakeLessMemoryThanTheWholeContext) {
  const auto cache_bytes = [](const runtime::Context& context) {
    size_t bytes = 0;
    for (const auto& [type, parts] : llama_get_memory_breakdown(context.get())) bytes += parts.context;
    return bytes;
  };
  const auto model = load(options());
  EXPECT_LT(cache_bytes({model, shape(false)}), 0.7 * double(cache_bytes({model, shape(true)})));
}

TEST_P(Windows, ReturnToACheckpointThatTheyHaveLeftBehind) {
  ASSERT_TRUE(windowed_.needs_checkpoints());
  read_until(windowed_, 300);
  windowed_.add_checkpoint();
  read_until(windowed_, 900);
  EXPECT_EQ(windowed_.truncate(400), 300U);
  expect_logits_of_a_whole_cache();
}

TEST_P(Windows, StartAnewIfTheyHaveLostTheTokensAndHaveNoCheckpoint) {
  read_until(windowed_, 900);
  EXPECT_EQ(windowed_.truncate(400), 0U);
}

TEST_P(Windows, GoBackALittleWithoutACheckpoint) {
  read_until(windowed_, 900);
  EXPECT_EQ(windowed_.truncate(880), 880U);
  expect_logits_of_a_whole_cache();
}

TEST_P(Windows, TakeBackTheRefusedPartOfEachDraft) {
  read_until(windowed_, 240);
  for (int start = 240; start < 600; start += 3) {
    runtime::Tokens draft = tokens(start, 3);
    for (const llama_token wrong : tokens(0, 12)) draft.push_back(wrong);
    windowed_.check_draft(draft, [] { return 3; });
    ASSERT_EQ(windowed_.length(), start + 3);
  }
  expect_logits_of_a_whole_cache();
}

INSTANTIATE_TEST_SUITE_P(Zoo, Windows, testing::Values("gemma4-dense", "gpt-oss-moe"));

}  // namespace
}  // namespace shardscope::test
