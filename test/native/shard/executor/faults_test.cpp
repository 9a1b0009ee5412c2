#include <gtest/gtest.h>

#include <future>
#include <system_error>
#include <thread>

#include "runtime/log.h"
#include "shard/executor/device_threads.h"
#include "shard/inspect/snapshot.h"
#include "shard/memory/floats.h"
#include "support/layers.h"
#include "support/test_device.h"

namespace shardscope::test {
namespace {

ggml_tensor* block(Sketch& s) {
  ggml_tensor* x = input(s);
  return residual(s, feed_forward(s, x, 96, GGML_TYPE_F32, GGML_TYPE_F32), x);
}

shard::Setup planned(TestDevices& members) {
  shard::Setup setup = members.setup();
  setup.follow(Sketch(block, 1).plan({1, 1, 1}));
  return setup;
}

TEST(Faults, ADeviceThatFailsIsNamedAndTheNextStepRuns) {
  TestDevices members(3);
  shard::Device device(planned(members));
  Sketch sketch(block, 1);
  members[1].after_compute = [](ggml_tensor&) { return GGML_STATUS_ALLOC_FAILED; };
  const runtime::LoggedError error;
  EXPECT_TRUE(sketch.run(device.get()).empty());
  EXPECT_EQ(error.message().rfind("T1: computing from gate to down ended with", 0), 0U) << error.message();

  members[1].after_compute = members[0].after_compute;
  EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(block, 1).run(cpu())), 1e-8);
}

TEST(Faults, ADeviceThatStallsBeforeAReductionIsNamed) {
  TestDevices members(3);
  shard::Setup setup = planned(members);
  setup.stall_timeout = std::chrono::milliseconds(500);
  shard::Device device(setup);
  Sketch sketch(block, 1);
  std::promise<void> release;
  members[2].after_compute = [released = release.get_future().share()](ggml_tensor&) {
    released.wait();
    return GGML_STATUS_SUCCESS;
  };

  const runtime::LoggedError error;
  EXPECT_TRUE(sketch.run(device.get()).empty());
  EXPECT_EQ(error.message(), "T2 stopped answering");
  EXPECT_TRUE(sketch.run(device.get()).empty()) << "no step may start while a thread is still in the last";

  release.set_value();
  while (sketch.run(device.get()).empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(block, 1).run(cpu())), 1e-8);
}

TEST(Faults, ADeviceWhoseDriverThrowsIsLost) {
  shard::DeviceThreads threads({"T0", "T1"}, std::chrono::minutes(1));
  const auto job = [](int device, const shard::Barrier& barrier) {
    if (device == 1) throw std::system_error(std::make_error_code(std::errc::no_such_device));
    barrier.wait();
  };
  EXPECT_THROW(threads.run(job), shard::LostDevice);
}

TEST(Faults, AnOperationWhosePartADeviceDeclinesRunsWhole) {
  TestDevices members(3);
  members[0].declines = [](const ggml_tensor& node) { return node.op == GGML_OP_GLU && node.ne[0] < 96; };
  shard::Device device(planned(members));
  Sketch sketch(block, 1);
  EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(block, 1).run(cpu())), 1e-8);
  EXPECT_EQ(count_collectives(sketch.programs(), "all-gather"), 2);
}

TEST(Faults, AWeightWhosePartADeviceDeclinesIsMirroredByThePlan) {
  TestDevices members(3);
  members[1].declines = [](const ggml_tensor& node) { return node.op == GGML_OP_MUL_MAT && node.src[0]->ne[0] < 96; };
  const shard::Setup setup = members.setup();
  const Sketch sketch(block, 1);
  const shard::Plan plan = sketch.plan({1, 1, 1}, &setup);
  EXPECT_TRUE(plan.pattern_of(*ggml_graph_get_tensor(&sketch.graph(), "w_down")).is_whole());
  EXPECT_FALSE(plan.pattern_of(*ggml_graph_get_tensor(&sketch.graph(), "w_up")).is_whole());
}

TEST(Faults, AnOperationThatADeviceCannotRunAtAllIsNamedWithItsSources) {
  TestDevices members(3);
  members[0].declines = [](const ggml_tensor& node) { return node.op == GGML_OP_GLU; };
  shard::Device device(planned(members));
  const runtime::LoggedError error;
  EXPECT_TRUE(Sketch(block, 1).run(device.get()).empty());
  EXPECT_EQ(error.message(), "T0 cannot run its part of hidden = SWIGLU(gate: split, up: split)");
}

TEST(Faults, AnOperationWithoutARuleIsGatheredAndReported) {
  const auto total = [](Sketch& s) { return ggml_set_name(ggml_sum(s, s.weight("terms", {6})), "total"); };
  TestDevices members(2);
  shard::Setup setup = members.setup();
  setup.pattern_of = [](const ggml_tensor&) { return shard::Pattern({{2, shard::only(0)}, {4, shard::only(1)}}); };
  shard::Device device(setup);
  Sketch sketch(total, 1);
  EXPECT_EQ(sketch.run(device.get()), Sketch(total, 1).run(cpu()));

  const auto collectives = shard::describe({&device}, sketch.programs()).collectives;
  ASSERT_EQ(collectives.size(), 1U);
  EXPECT_EQ(collectives[0].kind, "all-gather");
  EXPECT_EQ(collectives[0].bytes, 24U);
  EXPECT_EQ(collectives[0].reason, "no rule divides total = SUM(terms: split)");
  EXPECT_TRUE(collectives[0].fallback);
}

TEST(Faults, MirroredValuesStayBitIdenticalAfterAReduction) {
  TestDevices members(3);
  shard::Device device(planned(members));
  Sketch sketch(block, 1);
  sketch.run(device.get());
  const shard::Shards& shards = sketch.programs().at(0)->shards.back();
  for (const ggml_tensor* shard : shards) EXPECT_EQ(shard::read_floats(*shard), shard::read_floats(*shards[0]));
}

}  // namespace
}  // namespace shardscope::test
