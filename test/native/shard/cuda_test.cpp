#include <gtest/gtest.h>

#include "runtime/log.h"
#include "shard/audit.h"
#include "shard/cuda/trial.h"
#include "support/layers.h"
#include "support/random_graph.h"
#include "support/simulated_cuda.h"

namespace shardscope::test {
namespace {

using shard::cuda::FastPaths;
using Peers = SimulatedCuda::Peers;

Sketch::Build blocks(int count, int64_t tokens, int64_t width = kWidth) {
  return [=](Sketch& s) {
    ggml_tensor* x = s.floats({width, tokens});
    for (int block = 0; block < count; ++block) {
      ggml_tensor* up = ggml_mul_mat(s, s.weight(("up" + std::to_string(block)).c_str(), {width, 8}), x);
      ggml_tensor* down = ggml_mul_mat(s, s.weight(("down" + std::to_string(block)).c_str(), {8, width}), up);
      x = residual(s, ggml_set_name(down, "down"), x);
    }
    return x;
  };
}

/// The parameter says whether the cards reach each other.
class Cuda : public testing::TestWithParam<bool> {
 protected:
  static shard::Setup fast(shard::Setup setup) {
    setup.cuda = {SimulatedCuda::driver(), GetParam(), true};
    return setup;
  }

  /// The weights named `up…` are split by their output, and those named `down…` by their input.
  static shard::Setup in_blocks(SimulatedCuda& machine) {
    shard::Setup setup = machine.cards.setup();
    setup.pattern_of = [devices = setup.devices()](const ggml_tensor& weight) {
      if (weight.name[0] != 'u' && weight.name[0] != 'd') return shard::Pattern();
      std::vector<shard::Pattern::Run> runs(8, {weight.name[0] == 'u' ? weight.ne[0] : 1, 0});
      for (int row = 0; row < 8; ++row) runs[row].owner = shard::only(row * devices / 8);
      return shard::Pattern(runs);
    };
    return setup;
  }

  static Values on_plain_path(SimulatedCuda& machine, const Sketch::Build& build) {
    shard::Device device(in_blocks(machine));
    return Sketch(build, 1).run(device.get());
  }
};

INSTANTIATE_TEST_SUITE_P(, Cuda, testing::Bool(),
                         [](const auto& info) { return info.param ? "ByPeerAccess" : "ThroughPinnedMemory"; });

TEST_P(Cuda, ReplaysAWholeStepWithOneLaunch) {
  for (const int cards : {2, 3, 9}) {
    SimulatedCuda machine(cards, cards);
    const Values expected = on_plain_path(machine, blocks(4, 1));
    shard::Device device(fast(in_blocks(machine)));
    Sketch sketch(blocks(4, 1), 1);
    for (int step = 0; step < 6; ++step) {
      machine.launches = machine.host_waits = 0;
      ASSERT_EQ(sketch.run(device.get()), expected) << cards << " cards, step " << step;
      EXPECT_EQ(machine.host_waits, 0);
      EXPECT_EQ(machine.launches == 1, step >= 2) << machine.launches;
    }
    const shard::Shards& shards = sketch.programs().at(0)->shards.back();
    for (const ggml_tensor* shard : shards) EXPECT_EQ(shard::read_floats(*shard), expected.at(0));
  }
}

TEST_P(Cuda, SumsAPromptOfAnySizeLikeThePlainPath) {
  // In one piece; in two; in four, and out of line with the quads; and longer than a lane of pinned memory.
  for (const auto& [tokens, width] : {std::pair{200, 256}, {512, 256}, {1027, 259}, {255, 4200}}) {
    for (const int cards : {2, 3}) {
      SimulatedCuda machine(cards, cards);
      const Sketch::Build prompt = blocks(3, tokens, width);
      const Values expected = on_plain_path(machine, prompt);
      shard::Device device(fast(in_blocks(machine)));
      machine.host_waits = 0;
      ASSERT_LT(worst_error(Sketch(prompt, 1).run(device.get()), expected), 1e-12) << tokens << " on " << cards;
      EXPECT_EQ(machine.host_waits, 0);
    }
  }
}

// They overlap if neither has to wait for the other, so that either can come first.
TEST_P(Cuda, SumsTheFirstTokensOfAPromptWhileTheLastAreMultiplied) {
  const auto sums_before_last_product = [](SimulatedStreams::Order order) {
    SimulatedCuda machine(2);
    machine.streams.order = order;
    shard::Device device(fast(in_blocks(machine)));
    std::vector<float> first_summand;
    bool has_changed = false;
    machine.cards[0].after_compute = [&](ggml_tensor& node) {
      if (std::string(node.name) != "down") return GGML_STATUS_SUCCESS;
      EXPECT_EQ(node.ne[1], 256);
      const auto* own = static_cast<const float*>(node.data);
      if (first_summand.empty()) {
        first_summand.assign(own, own + ggml_nelements(&node));
      } else {
        has_changed = !std::equal(first_summand.begin(), first_summand.end(), own - ggml_nelements(&node));
      }
      return GGML_STATUS_SUCCESS;
    };
    Sketch(blocks(1, 512), 1).run(device.get());
    return has_changed;
  };
  EXPECT_TRUE(sums_before_last_product(SimulatedStreams::Order::oldest_first));
  EXPECT_FALSE(sums_before_last_product(SimulatedStreams::Order::newest_first));
}

TEST_P(Cuda, RunsRandomGraphsAgainAndAgain) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SimulatedCuda machine(2 + int(seed % 3), seed);
    shard::Device device(fast(with_random_plan(machine.cards.setup(), seed)));
    Sketch sketch(random_graph, seed);
    const Values expected = Sketch(random_graph, seed).run(cpu());
    for (int step = 0; step < 3; ++step) ASSERT_LT(worst_error(sketch.run(device.get()), expected), 1e-6) << seed;
  }
}

TEST_P(Cuda, GoesOnWithoutReplayIfACaptureFails) {
  SimulatedCuda machine(2);
  const Values expected = on_plain_path(machine, blocks(2, 1));
  machine.failing_function = "cuGraphInstantiateWithFlags";
  shard::Device device(fast(in_blocks(machine)));
  Sketch sketch(blocks(2, 1), 1);
  for (int step = 0; step < 3; ++step) EXPECT_EQ(sketch.run(device.get()), expected);
}

TEST_P(Cuda, NamesTheCardThatFailsAndRunsTheNextStep) {
  SimulatedCuda machine(3);
  const Values expected = on_plain_path(machine, blocks(2, 1));
  shard::Device device(fast(in_blocks(machine)));
  Sketch sketch(blocks(2, 1), 1);
  for (const char* fault : {"cuLaunchKernel", "norm"}) {
    machine.failing_function = fault;
    const runtime::LoggedError error;
    EXPECT_TRUE(sketch.run(device.get()).empty());
    EXPECT_EQ(error.message().substr(0, 1) + error.message().substr(2, 2), "T: ") << error.message();
  }
  machine.failing_function = "";
  EXPECT_EQ(sketch.run(device.get()), expected);
}

TEST_P(Cuda, GivesUpOnAStepThatNeverEnds) {
  SimulatedCuda machine(2);
  shard::Setup setup = fast(in_blocks(machine));
  setup.stall_timeout = std::chrono::milliseconds(500);
  shard::Device device(setup);
  Sketch sketch(blocks(1, 1), 1);
  machine.streams.is_stalled = true;
  const runtime::LoggedError error;
  EXPECT_TRUE(sketch.run(device.get()).empty());
  EXPECT_EQ(error.message(), "T0 + T1 stopped answering");
}

struct Verdict {
  std::string paths;
  std::string log;
};

Verdict try_paths(const shard::Setup& setup, FastPaths allowed = FastPaths::on) {
  testing::internal::CaptureStderr();
  const auto paths = shard::cuda::try_fast_paths(setup, allowed, SimulatedCuda::driver);
  return {paths ? paths->to_text() : "plain", testing::internal::GetCapturedStderr()};
}

TEST(CudaTrial, TakesTheFastestPathsThatAreAllowed) {
  SimulatedCuda machine(3);
  for (const auto& [allowed, paths] : {std::pair{FastPaths::on, "peer access, replayed"},
                                       {FastPaths::host, "pinned host memory, replayed"},
                                       {FastPaths::off, "plain"}}) {
    const Verdict verdict = try_paths(machine.cards.setup(), allowed);
    EXPECT_EQ(verdict.paths, paths);
    EXPECT_EQ(verdict.log, "");
  }
}

TEST(CudaTrial, PassesOverWhatFailsAndSaysWhy) {
  struct Case {
    Peers peers;
    const char* failing_function;
    const char* paths;
    const char* reason;
  };
  for (const Case& fault : std::vector<Case>{
           {Peers::refused, "", "pinned host memory, replayed", "peer access: cuCtxEnablePeerAccess gave CUDA_ERROR"},
           {Peers::lose_writes, "", "pinned host memory, replayed", "peer access: its trial gave other results"},
           {Peers::work, "cuGraphLaunch", "peer access", "not using replay: cuGraphLaunch gave"},
           {Peers::work, "cuStreamBeginCapture_v2", "peer access", "not replayed, since cuStreamBeginCapture"},
           {Peers::work, "cuModuleLoadData", "plain", "not using pinned host memory: cuModuleLoadData gave"},
       }) {
    SimulatedCuda machine(3);
    machine.peers = fault.peers;
    machine.failing_function = fault.failing_function;
    const Verdict verdict = try_paths(machine.cards.setup());
    EXPECT_EQ(verdict.paths, fault.paths) << fault.reason;
    EXPECT_NE(verdict.log.find(fault.reason), std::string::npos) << verdict.log;
    EXPECT_TRUE(machine.enabled_peers.empty()) << "ggml's own copies would use them";
  }
}

TEST(CudaTrial, DoesNotReplayWhereGgmlMayFreeItsScratchMemory) {
  SimulatedCuda machine(2);
  machine.has_virtual_memory = false;
  EXPECT_EQ(try_paths(machine.cards.setup()).paths, "peer access");
}

TEST(CudaTrial, LeavesMixedDevicesOnThePlainPath) {
  SimulatedCuda machine(2);
  shard::Setup setup = machine.cards.setup();
  setup.members.push_back({"CPU0", cpu()});
  const Verdict verdict = try_paths(setup);
  EXPECT_EQ(verdict.paths, "plain");
  EXPECT_EQ(verdict.log, "shard: not using CUDA's fast paths: not all devices are CUDA's\n");
}

}  // namespace
}  // namespace shardscope::test
