#include <gtest/gtest.h>

#include <cstring>

#include "shard/inspect/all_reduce_trial.h"
#include "shard/memory/floats.h"
#include "support/layers.h"
#include "support/random_graph.h"
#include "support/simulated_cuda.h"

namespace shardscope::test {
namespace {

shard::Setup on_path(shard::Setup setup, const std::string& name, bool narrows = false) {
  setup.path = SimulatedCuda::path(name);
  setup.path.narrows = narrows;
  setup.insists_on_path = true;
  return setup;
}

/// The worst error of two steps against the CPU. Every device must end with the same bits.
double error_of(const shard::Setup& setup, const Sketch::Build& build) {
  const Values expected = Sketch(build, 1).run(cpu());
  shard::Device device(setup);
  Sketch sketch(build, 1);
  double worst = 0;
  for (int step = 0; step < 2; ++step) {
    worst = std::max(worst, worst_error(sketch.run(device.get()), expected));
    const shard::Shards& shards = sketch.programs().at(0)->shards.back();
    for (const ggml_tensor* shard : shards) EXPECT_TRUE(shard::read_floats(*shard) == shard::read_floats(*shards[0]));
  }
  return worst;
}

/// The parameter is a path.
class AllReduce : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, AllReduce, testing::Values("host", "copies", "backend"),
                         [](const auto& info) { return info.param; });

TEST_P(AllReduce, SumsExactlyOnAnyNumberOfCards) {
  for (const int cards : {2, 3, 4, 5, 8}) {
    // A token's; one that is no multiple of 16 bytes; and a prompt's, which is summed in parts.
    for (const auto& [tokens, width] : {std::pair{1, 256}, {1, 259}, {140, 260}}) {
      SimulatedCuda machine(cards, cards);
      EXPECT_LT(error_of(on_path(in_blocks(machine.cards), GetParam()), blocks(3, tokens, width)), 1e-11)
          << tokens << " rows of " << width << " on " << cards;
    }
  }
}

TEST_P(AllReduce, RunsRandomGraphsInPieces) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SimulatedCuda machine(2 + int(seed % 3), seed);
    shard::Device device(on_path(with_random_plan(machine.cards.setup(), seed), GetParam()));
    // A summand may then be an earlier program's result.
    const int nodes_per_call = seed % 2 == 0 ? INT32_MAX : 1;
    const Values actual = Sketch(random_graph, seed).run(device.get(), nodes_per_call);
    ASSERT_LT(worst_error(actual, Sketch(random_graph, seed).run(cpu())), 1e-6) << seed;
  }
}

TEST_P(AllReduce, WaitsForEachSumOnlyOnTheHostsPath) {
  for (const int cards : {2, 3, 4}) {
    for (const int tokens : {1, 140}) {
      constexpr int kSums = 5;
      SimulatedCuda machine(cards);
      shard::Device device(on_path(in_blocks(machine.cards), GetParam()));
      Sketch sketch(blocks(kSums, tokens), 1);
      sketch.run(device.get());
      machine.host_waits = 0;
      machine.cards.take(&TestDevice::blocking_copies);
      ASSERT_EQ(ggml_backend_graph_compute(sketch.backend(), &sketch.graph()), GGML_STATUS_SUCCESS);
      EXPECT_EQ(machine.host_waits, cards * (GetParam() == "host" ? kSums + 1 : 1));
      EXPECT_EQ(machine.cards.take(&TestDevice::blocking_copies), 0);
    }
  }
}

TEST_P(AllReduce, SendsOnlyLargeSumsIn16BitsAndOnlyIfAsked) {
  SimulatedCuda machine(3);
  const auto run = [&](int tokens, bool narrows) {
    machine.sent_bytes = 0;
    const double error = error_of(on_path(in_blocks(machine.cards), GetParam(), narrows), blocks(1, tokens, 1024));
    return std::pair{error, machine.sent_bytes};
  };
  const auto [wide_error, wide_bytes] = run(256, false);
  const auto [narrow_error, narrow_bytes] = run(256, true);
  EXPECT_LT(wide_error, 1e-11);
  EXPECT_GT(narrow_error, 1e-8);
  EXPECT_LT(narrow_error, 1e-4);
  EXPECT_NEAR(double(narrow_bytes), double(wide_bytes) / 2, 100);
  EXPECT_LT(run(1, true).first, 1e-11);
}

TEST(CopiesAllReduce, AddInTheOrderOfTheDevicesAsTheHostDoes) {
  for (const int tokens : {1, 140}) {
    SimulatedCuda machine(5);
    TestDevices blocking(5);
    const auto run = [&](TestDevices& devices, const char* path) {
      shard::Device device(on_path(in_blocks(devices), path));
      return Sketch(blocks(3, tokens), 1).run(device.get());
    };
    const Values expected = run(blocking, "host");
    EXPECT_TRUE(run(blocking, "copies") == expected);
    EXPECT_TRUE(run(machine.cards, "copies") == expected);
  }
}

TEST(CopiesAllReduce, ServeAMixOfBackends) {
  SimulatedCuda machine(2);
  TestDevices three(3);
  shard::Setup setup = in_blocks(three);
  setup.members = {machine.cards.setup().members[0], {"CPU0", cpu()}, machine.cards.setup().members[1]};
  for (const int tokens : {1, 140}) EXPECT_LT(error_of(on_path(setup, "copies"), blocks(3, tokens)), 1e-11);
}

TEST(BackendAllReduce, LeavesAContextToTheHostIfItCannotBeSetUp) {
  SimulatedCuda machine(2);
  machine.has_all_reduce = false;
  shard::Setup setup = on_path(in_blocks(machine.cards), "backend");
  setup.insists_on_path = false;
  EXPECT_LT(error_of(setup, blocks(2, 1)), 1e-11);
  EXPECT_EQ(machine.backend_sums, 0);
}

std::string outcome_of(const shard::Setup& setup, const std::string& path) {
  try {
    const shard::SumTimes times = shard::try_path(on_path(setup, path));
    return times.decode > 0 && times.prefill > 0 ? "passed" : "not timed";
  } catch (const shard::Unavailable& absence) {
    return std::string("absent: ") + absence.what();
  } catch (const shard::Error& fault) {
    return std::string("failed: ") + fault.what();
  }
}

TEST(PathTrial, PassesPathsThatWork) {
  SimulatedCuda machine(2);
  for (const char* path : {"backend", "cuda-peer-replay"}) EXPECT_EQ(outcome_of(machine.cards.setup(), path), "passed");
  EXPECT_GE(machine.backend_sums, 4 * 32 + 2 * 3) << "the compiler has merged the trial's sums";
}

TEST(PathTrial, TellsAPathThatIsAbsentFromOneThatFails) {
  using Peers = SimulatedCuda::Peers;
  struct Case {
    std::function<void(SimulatedCuda&)> fault;
    const char* path;
    const char* outcome;
  };
  const auto failing = [](const char* name) { return [=](SimulatedCuda& cuda) { cuda.failing_function = name; }; };
  for (const Case& each : std::vector<Case>{
           {[](auto& cuda) { cuda.peers = Peers::refused; }, "cuda-peer", "absent: cuCtxEnablePeerAccess gave CUDA_"},
           {[](auto& cuda) { cuda.peers = Peers::lose_writes; }, "cuda-peer", "failed: it gave T"},
           {[](auto& cuda) { cuda.has_virtual_memory = false; }, "cuda-peer-replay", "absent: ggml does not use virt"},
           {[](auto& cuda) { cuda.has_all_reduce = false; }, "backend", "absent: the backend offers no all-reduce"},
           {failing("cuGraphLaunch"), "cuda-peer-replay", "failed: cuGraphLaunch gave"},
           {failing("cuStreamBeginCapture_v2"), "cuda-pinned-replay", "absent: no step could be captured"},
           {failing("cuModuleLoadData"), "cuda-pinned", "absent: cuModuleLoadData gave"},
       }) {
    SimulatedCuda machine(3);
    each.fault(machine);
    const std::string outcome = outcome_of(machine.cards.setup(), each.path);
    EXPECT_EQ(outcome.substr(0, std::strlen(each.outcome)), each.outcome) << outcome;
    EXPECT_TRUE(machine.enabled_peers.empty()) << "ggml's own copies would use them";
  }
}

TEST(PathTrial, FailsABackendThatRoundsWithoutAWord) {
  SimulatedCuda machine(2);
  machine.rounds_sums = true;
  EXPECT_EQ(outcome_of(machine.cards.setup(), "backend"), "failed: it gave T0 wrong sums");
}

TEST(PathTrial, FindsNoKernelsAndNoBackendsSumForMixedDevices) {
  SimulatedCuda machine(2);
  shard::Setup setup = machine.cards.setup();
  setup.members.push_back({"CPU0", cpu()});
  EXPECT_EQ(outcome_of(setup, "cuda-pinned"), "absent: not all devices are CUDA's");
  EXPECT_EQ(outcome_of(setup, "backend"), "absent: T0 and CPU0 are of different backends");
}

}  // namespace
}  // namespace shardscope::test
