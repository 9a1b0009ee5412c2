#include <gtest/gtest.h>

#include "shard/derive.h"
#include "support/random_graph.h"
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

TEST(Walk, DecidesEachNodeOnce) {
  TestDevices members(3);
  shard::Device device(with_random_plan(members.setup(), 7));
  Sketch sketch(random_graph, 7);
  sketch.run(device.get());
  const shard::Graph& graph = sketch.programs().at(0)->graph;

  std::vector<int> counts(graph.size());
  shard::derive(
      graph, {3},
      [&](const shard::Graph& same, int index, const shard::DecisionOf& earlier, const shard::Devices& devices) {
        ++counts[index];
        return shard::decide(same, index, earlier, devices);
      });
  EXPECT_EQ(counts, std::vector<int>(graph.size(), 1));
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
