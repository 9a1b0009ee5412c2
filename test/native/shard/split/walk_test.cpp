#include <gtest/gtest.h>

#include "shard/split/derive.h"
#include "support/layers.h"
#include "support/reference_walk.h"
#include "support/small_stack.h"
#include "support/test_device.h"

namespace shardscope::test {
namespace {

size_t peak_stack_of_chain(int length) {
  TestDevices members(2);
  shard::Setup setup = members.setup();
  setup.pattern_of = [](const ggml_tensor&) { return shard::Pattern({{3, shard::only(0)}, {5, shard::only(1)}}); };
  setup.divides_compute_memory = false;  // The graph changes after it has been allocated.
  shard::Device device(setup);
  const auto chain = [&](Sketch& s) {
    ggml_tensor* x = s.floats({8, 2});
    // Added one by one, or ggml's own visitor would recurse through all of them.
    for (int link = 0; link < length; ++link) ggml_build_forward_expand(&s.graph(), x = ggml_sqr(s, x));
    return x;
  };
  Sketch sketch(chain, 1, false, length + 16);
  sketch.allocate(device.get());
  // A norm needs whole rows, so the states after it change.
  const auto recycle = [&] { sketch.graph().nodes[length - 3]->op = GGML_OP_RMS_NORM; };
  return peak_stack_of_compiling(device.setup(), device.memory(), sketch.graph(), recycle);
}

TEST(Walk, TakesNoMoreStackForAChainOf100000NodesThanForOneOf100) {
  if (!kCanRunOnSmallStack) GTEST_SKIP() << "needs a larger stack under this sanitizer";
  const size_t short_chain = peak_stack_of_chain(100);
  const size_t long_chain = peak_stack_of_chain(100000);
  std::cout << "peak stack: " << short_chain << " bytes for 100 nodes, " << long_chain << " for 100,000\n";
  EXPECT_LE(long_chain, short_chain + kAllocatorPaths);
  EXPECT_LT(long_chain, kStackLimit);
}

size_t count_decisions(int layers) {
  const auto model = [=](Sketch& s) {
    ggml_tensor* x = input(s);
    for (int layer = 0; layer < layers; ++layer)
      x = residual(s, feed_forward(s, x, 96, GGML_TYPE_F32, GGML_TYPE_F32), x);
    return x;
  };
  TestDevices members(3);
  shard::Setup setup = members.setup();
  setup.follow(Sketch(model, 1).plan({1, 1, 1}));
  shard::Device device(setup);
  Sketch sketch(model, 1);
  sketch.run(device.get());
  EXPECT_TRUE(matches_reference_walk(*sketch.programs().at(0)));

  std::set<int> decided;
  shard::derive(
      sketch.programs().at(0)->graph, {3},
      [&](const shard::Graph& graph, int index, const shard::DecisionOf& earlier, const shard::Capabilities& devices) {
        EXPECT_TRUE(decided.insert(index).second) << "node " << index << " was decided twice";
        return shard::decide(graph, index, earlier, devices);
      });
  return decided.size();
}

TEST(Walk, DecidesALayerThatRepeatsOnce) {
  EXPECT_EQ(count_decisions(20), count_decisions(3));
}

TEST(ProgramCache, KeepsRecentProgramsAndForgetsOldOnes) {
  TestDevices members(2);
  shard::Device device(members.setup());
  Sketch sketch([](Sketch& s) { return ggml_scale(s, s.floats({4}), 0); }, 1);
  sketch.allocate(device.get());
  shard::ProgramCache cache(device.setup(), device.memory());
  const auto program_for = [&](int variant) {
    sketch.result()->op_params[0] = variant;
    return std::weak_ptr(cache.program_for(sketch.graph()));
  };

  const auto in_use = program_for(0);
  const auto unused = program_for(1);
  for (int variant = 2; variant < 2000; ++variant) {
    program_for(variant);
    ASSERT_EQ(program_for(0).lock(), in_use.lock());
  }
  EXPECT_TRUE(unused.expired());
}

}  // namespace
}  // namespace shardscope::test
