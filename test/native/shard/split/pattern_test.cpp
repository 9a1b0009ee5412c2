#include "shard/split/pattern.h"

#include <gtest/gtest.h>

#include <random>

#include "plugin/random_pattern.h"
#include "shard/error.h"
#include "shard/split/plan.h"

namespace shardscope::shard {
namespace {

constexpr DeviceMask kA = only(0);
constexpr DeviceMask kB = only(1);

TEST(Pattern, IsKeptInItsShortestForm) {
  EXPECT_EQ(to_text(Pattern({{2, kA}, {0, kB}, {1, kA}, {3, kB}, {3, kA}, {3, kB}})), "3:0 3:1");
  EXPECT_EQ(to_text(Pattern({{1, kA}, {2, kB}, {2, kA}, {2, kB}, {1, kA}})), "1:0 2:1 1:0");
  EXPECT_EQ(to_text(Pattern({{7, kA | kB}})), "1:0,1");
  EXPECT_TRUE(Pattern({{5, kAllDevices}}).is_whole());
}

TEST(Pattern, CountsAndSamplesAsALoopOverItsElementsWould) {
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return int64_t(random() % bound); };
  for (int trial = 0; trial < 2000; ++trial) {
    const Pattern pattern = random_split(1 + below(24), 1, 3, random);
    const Cells cells{below(30), 1 + below(8), 1 + below(5), 1 + below(24)};
    SCOPED_TRACE(to_text(pattern));

    int64_t held = 0;
    for (int64_t index = 0; index < 60; ++index) {
      ASSERT_EQ(pattern.held_before(1, index), held);
      held += holds(pattern.run_at(index).mask, 1) ? 1 : 0;
    }

    const Pattern sampled = pattern.sample(cells, std::bit_or<>()).value();
    for (int64_t cell = 0; cell < cells.count; ++cell) {
      DeviceMask mask = 0;
      for (int64_t step = 0; step < cells.span; ++step)
        mask |= pattern.run_at(cells.offset + cell * cells.stride + step).mask;
      ASSERT_EQ(sampled.run_at(cell).mask, mask);
    }
  }
}

TEST(Pattern, CoversWhatNeedsNoOtherDevice) {
  const Pattern halves({{4, kA}, {4, kB}});
  const Pattern overlapping({{3, kA}, {2, kA | kB}, {3, kB}});
  EXPECT_TRUE(covers(Pattern(), halves));
  EXPECT_TRUE(covers(overlapping, halves));
  EXPECT_FALSE(covers(halves, overlapping));
  EXPECT_FALSE(covers(halves, Pattern()));
}

ggml_tensor tensor_named(const char* name, int64_t width, int64_t rows, ggml_type type = GGML_TYPE_F32) {
  ggml_tensor tensor{type, nullptr, {width, rows, 1, 1}};
  ggml_set_name(&tensor, name);
  return tensor;
}

TEST(Plan, SurvivesItsTextForm) {
  Plan plan;
  plan.set(Plan::key_of(tensor_named("odd\tname x", 8, 2)), Pattern({{2, kA}, {4, kAllDevices}, {2, kB | only(2)}}));
  plan.mark_as_matrix(Plan::key_of(tensor_named("odd\tname x", 8, 2)));
  const std::string text = plan.to_text(3);
  EXPECT_EQ(text, "shardscope plan 1 for 3 devices\nodd name x f32 8x2\t2:0 4:all 2:1,2 matrix\n");
  EXPECT_EQ(Plan::from_text(text, 3).to_text(3), text);
  EXPECT_EQ(Plan::from_text("shardscope plan 1 for 3 devices\r\n\r\n", 3).to_text(3), Plan().to_text(3));
}

TEST(Plan, RefusesTextThatItCannotFollow) {
  const std::string header = "shardscope plan 1 for 2 devices\n";
  EXPECT_THROW(Plan::from_text(header, 3), Error);
  for (const char* line : {"w f32 8 4:0 4:1", "w f32 8\t4:0 4:2", "w f32 8\t0:0", "w f32 8\t4", "w f32 8\t4:0x"}) {
    EXPECT_THROW(Plan::from_text(header + line, 2), Error) << line;
  }
  const Plan cuts_a_block = Plan::from_text(header + "w q8_0 64\t16:0 48:1", 2);
  EXPECT_THROW(cuts_a_block.pattern_of(tensor_named("w", 64, 1, GGML_TYPE_Q8_0)), Error);
}

TEST(Plan, TellsTensorsOfOneNameApartAndFollowsACacheToAnotherLength) {
  const Plan plan = Plan::from_text("shardscope plan 1 for 2 devices\ncache f32 8x16\t4:0 4:1\nw f32 8x2\t8:0 8:1", 2);
  EXPECT_EQ(to_text(plan.pattern_of(tensor_named("cache", 8, 512))), "4:0 4:1");
  EXPECT_TRUE(plan.pattern_of(tensor_named("cache", 16, 16)).is_whole());
  EXPECT_TRUE(plan.pattern_of(tensor_named("cache", 8, 16, GGML_TYPE_F16)).is_whole());
  EXPECT_TRUE(plan.pattern_of(tensor_named("w", 8, 4)).is_whole());
}

}  // namespace
}  // namespace shardscope::shard
