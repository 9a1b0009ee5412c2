#include "shard/split/rules.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "plugin/random_pattern.h"
#include "shard/split/layout.h"
#include "shard/split/operations.h"
#include "support/random_graph.h"
#include "support/reference_walk.h"
#include "support/test_device.h"

namespace shardscope::test {
namespace {

using shard::Pattern;

constexpr unsigned kTrials = 90;
constexpr double kTolerance = 1e-8;

/// Lays out an operation's sources as a random split of one of its factors demands.
std::map<const ggml_tensor*, Pattern> follow_a_factor(const ggml_tensor& node, int devices, std::mt19937& random) {
  std::map<const ggml_tensor*, Pattern> patterns;
  const std::vector<shard::Factor> factors = shard::factors_of(node);
  if (factors.empty()) return patterns;
  const shard::Factor& factor = factors[random() % factors.size()];
  const int64_t block = factor.sources[0].unit == 1 && factor.extent % 32 == 0
                            ? std::max<int64_t>(32, ggml_blck_size(node.src[0]->type))
                            : 1;
  const Pattern split = shard::random_split(factor.extent, block, devices, random);
  for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
    const ggml_tensor* source = node.src[slot];
    const auto pattern = source ? factor.expand(factor.sources[slot], split, devices) : std::nullopt;
    if (pattern && shard::is_block_aligned(*pattern, source->type)) patterns[shard::root_of(source)] = *pattern;
  }
  return patterns;
}

class Rules : public testing::TestWithParam<Operation> {};

// The trials take turns: sources laid out for a factor, sources laid out at random, and sources that are partial.
TEST_P(Rules, GiveWhatTheUnshardedOperationGives) {
  std::set<std::string> offered;
  std::set<std::string> taken;
  for (unsigned seed = 0; seed < kTrials; ++seed) {
    std::mt19937 random(seed);
    const int devices = 2 + int(random() % 4);
    const bool follows_factor = seed % 3 == 0;
    const bool has_partial_inputs = seed % 3 == 2;
    std::map<const ggml_tensor*, Pattern> chosen;

    TestDevices members(devices);
    shard::Setup setup = members.setup();
    setup.pattern_of = [&](const ggml_tensor& leaf) {
      if (Sketch::is_summand_factor(leaf)) return shard::random_split(leaf.ne[0], 1, devices, random);
      if (follows_factor || has_partial_inputs) return chosen[&leaf];
      return shard::random_pattern(leaf, devices, random);
    };
    shard::Device device(setup);
    Sketch sharded(GetParam().build, seed, has_partial_inputs);
    if (follows_factor) chosen = follow_a_factor(*sharded.result(), devices, random);

    const Values expected = Sketch(GetParam().build, seed, has_partial_inputs).run(cpu());
    const double error = worst_error(sharded.run(device.get()), expected);
    ASSERT_EQ(sharded.programs().size(), 1U) << "seed " << seed;
    ASSERT_LT(error, kTolerance) << "seed " << seed << "\n" << to_text(*sharded.programs().at(0));
    for (const shard::Factor& factor : shard::factors_of(*sharded.result())) offered.insert(factor.rule);
    taken.insert(sharded.programs().at(0)->decisions.back().rule);
  }
  // Right answers alone would not show a rule that is never used.
  for (const std::string& rule : offered) EXPECT_EQ(taken.count(rule), 1U) << rule;
  const std::string& name = GetParam().name;
  EXPECT_EQ(offered.empty(), name.find("without_rule") != std::string::npos || name.find("alibi") == 0);
}

INSTANTIATE_TEST_SUITE_P(, Rules, testing::ValuesIn(operations()), testing::PrintToStringParamName());

TEST(RandomGraphs, MatchTheUnshardedRunAndTheReferenceWalk) {
  std::set<std::string> rules;
  for (unsigned seed = 0; seed < 600; ++seed) {
    TestDevices members(seed % 50 == 0 ? 16 : 1 + seed % 5);
    shard::Device device(with_random_plan(members.setup(), seed));
    Sketch sharded(random_graph, seed);
    const double error = worst_error(sharded.run(device.get()), Sketch(random_graph, seed).run(cpu()));
    const shard::Program& program = *sharded.programs().at(0);
    ASSERT_LT(error, 1e-6) << "seed " << seed << "\n" << to_text(program);
    ASSERT_TRUE(matches_reference_walk(program)) << "seed " << seed;
    for (const shard::Decision& decision : program.decisions)
      rules.insert(decision.writes_back ? "write back" : decision.rule);
  }
  for (const char* rule : {"empty", "view across shards", "write back", "linear in summands", "gathered"}) {
    EXPECT_EQ(rules.count(rule), 1U) << rule;
  }
}

// An observer makes the scheduler send a graph in pieces, with split and partial values passing between them.
TEST(RandomGraphs, RunInFragments) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    TestDevices members(2 + seed % 3);
    shard::Device device(with_random_plan(members.setup(), seed));
    Sketch sharded(random_graph, seed);
    const Values actual = sharded.run(device.get(), 1 + int(seed % 4));
    ASSERT_LT(worst_error(actual, Sketch(random_graph, seed).run(cpu())), 1e-6) << "seed " << seed;
  }
}

}  // namespace
}  // namespace shardscope::test
