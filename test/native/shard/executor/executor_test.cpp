#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/log.h"
#include "shard/memory/floats.h"
#include "support/layers.h"
#include "support/random_graph.h"
#include "support/test_device.h"

#ifdef __linux__
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#endif

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;

#ifdef __SANITIZE_THREAD__
/// The sanitizer cannot see the barrier between a prebuilt pool's threads, and would report all that it orders.
constexpr int kSeveralThreads = 1;
#else
constexpr int kSeveralThreads = 2;
#endif

ggml_tensor* layer(Sketch& s) {
  ggml_tensor* x = input(s);
  x = ggml_mul(s, residual(s, attention(s, x, {}), x), s.weight("gain", {kWidth}));
  return residual(s, feed_forward(s, x, 96, GGML_TYPE_F32, GGML_TYPE_F32), x);
}

shard::Setup cpu_shards(const std::vector<int>& threads) {
  shard::Setup setup;
  for (const int count : threads) setup.members.push_back({"CPU" + std::to_string(setup.devices()), cpu(), count});
  return setup;
}

TEST(CpuShards, RunRandomGraphsOnAnyNumberOfThreads) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::vector<int> threads[] = {{1, 1}, {1, 1, 1, 1, 1}, {kSeveralThreads, 1}};
    shard::Device device(with_random_plan(cpu_shards(threads[seed % 3]), seed));
    const Values expected = Sketch(random_graph, seed).run(cpu());
    ASSERT_LT(worst_error(Sketch(random_graph, seed).run(device.get()), expected), 1e-6) << "seed " << seed;
  }
}

TEST(CpuShards, ReportAFailureWithinTheirGraphAndRunTheNextStep) {
  // The second index lies in the other shard's half of a transposed cache.
  const auto write = [](const std::vector<int64_t>& cells) {
    return [=](Sketch& s) {
      ggml_tensor* cache = ggml_reshape_2d(s, s.weight("cache", {2, 4}), 1, 8);
      return ggml_set_rows(s, cache, ggml_reshape_2d(s, s.weight("values", {2}), 1, 2), s.indices(cells));
    };
  };
  shard::Setup setup = cpu_shards({kSeveralThreads, 1});
  setup.pattern_of = [](const ggml_tensor& leaf) {
    const int64_t half = ggml_nelements(&leaf) / 2;
    return leaf.type == GGML_TYPE_F32 ? shard::Pattern({{half, shard::only(0)}, {half, shard::only(1)}})
                                      : shard::Pattern();
  };
  shard::Device device(setup);
  const runtime::LoggedError error;
  EXPECT_TRUE(Sketch(write({1, 2}), 1).run(device.get()).empty());
  EXPECT_EQ(error.message(), "CPU1: index 2 of a transposed cache lies in another device's shard");
  EXPECT_EQ(Sketch(write({1, 6}), 1).run(device.get()), Sketch(write({1, 6}), 1).run(cpu()));
}

TEST(Fusion, StaysPossibleOnEveryDevice) {
  TestDevices members(2);
  shard::Setup setup = members.setup();
  setup.follow(Sketch(layer, 1).plan({1, 1}));
  shard::Device device(setup);
  Sketch sketch(layer, 1);
  sketch.run(device.get());

  const shard::Program& program = *sketch.programs().at(0);
  for (int member = 0; member < 2; ++member) {
    const ggml_cgraph graph = std::get<shard::Segment>(program.instructions.at(2)).graph(program, member);
    int fusable = 0;
    for (int index = 0; index < graph.n_nodes; ++index)
      fusable += ggml_can_fuse(&graph, index, {GGML_OP_RMS_NORM, GGML_OP_MUL}) ? 1 : 0;
    EXPECT_EQ(fusable, 1);
  }
}

// As when the host's experts end one program, and a shared expert's gate starts the next.
TEST(Fusion, NeverLetsAGateOverwriteTheResultOfAnEarlierProgram) {
  const auto gated = [](int64_t width) {
    return [=](Sketch& s) {
      ggml_tensor* x = ggml_mul_mat(s, s.floats({kWidth, kWidth}), s.floats({kWidth}));
      x = ggml_rms_norm(s, ggml_neg(s, x), 1e-5F);
      return feed_forward(s, x, width, GGML_TYPE_F32, GGML_TYPE_F32);
    };
  };
  // The narrow gate's result takes the place of its input, and the wide one's does not fit there.
  for (const int64_t width : {kWidth / 2, 2 * kWidth}) {
    TestDevices members(2);
    shard::Device device(members.setup());
    constexpr int kNodesPerProgram = 3;
    const Values actual = Sketch(gated(width), 1).run(device.get(), kNodesPerProgram);
    EXPECT_LT(worst_error(actual, Sketch(gated(width), 1).run(cpu())), 1e-8) << width;
    EXPECT_EQ(members.take(&TestDevice::fused_gates), width > kWidth ? 2 : 0);
  }
}

TEST(Inputs, ReachTheDevicesOnTheirOwnThreadsOrWhenRead) {
  TestDevices members(2);
  std::mutex mutex;
  std::multiset<std::thread::id> writers;
  for (TestDevice& member : members) {
    member.after_write = [&](ggml_tensor&) {
      const std::lock_guard lock(mutex);
      writers.insert(std::this_thread::get_id());
    };
  }
  shard::Device device(members.setup());
  const ggml_context_ptr context(ggml_init({2 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true}));
  ggml_tensor* given = ggml_new_tensor_1d(context.get(), GGML_TYPE_F32, 2);
  ggml_set_input(given);
  ggml_cgraph* graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, ggml_neg(context.get(), given));
  const ggml_gallocr_ptr allocator(ggml_gallocr_new(device.memory().type()));
  const ggml_backend_ptr backend(ggml_backend_dev_init(device.get(), nullptr));
  ASSERT_TRUE(ggml_gallocr_alloc_graph(allocator.get(), graph));
  const auto set = [&](const std::vector<float>& values) { ggml_backend_tensor_set(given, values.data(), 0, 8); };

  set({1, 2});
  EXPECT_TRUE(writers.empty());
  ASSERT_EQ(ggml_backend_graph_compute(backend.get(), graph), GGML_STATUS_SUCCESS);
  EXPECT_EQ(writers.size(), 2U);
  EXPECT_EQ(writers.count(std::this_thread::get_id()), 0U);
  EXPECT_EQ(shard::read_floats(*ggml_graph_node(graph, -1)), (std::vector<float>{-1, -2}));

  set({3, 4});
  set({5, 6});
  EXPECT_EQ(shard::read_floats(*given), (std::vector<float>{5, 6}));
}

#ifdef __linux__

/// A machine described as Linux does it, with a list of processors per node.
std::vector<shard::NumaNode> nodes_of(const std::string& online, const std::map<int, std::string>& processors) {
  const fs::path folder = testing::TempDir() + "numa-" + std::to_string(getpid());
  for (const auto& [node, list] : processors) {
    fs::create_directories(folder / ("node" + std::to_string(node)));
    std::ofstream(folder / ("node" + std::to_string(node)) / "cpulist") << list << "\n";
  }
  std::ofstream(folder / "online") << online << "\n";
  std::vector<shard::NumaNode> nodes = shard::find_numa_nodes(folder);
  fs::remove_all(folder);
  return nodes;
}

std::vector<int> allowed_processors() {
  return nodes_of("0", {{0, "0-1023"}}).at(0).processors;
}

TEST(Numa, LeavesOutNodesWithoutProcessorsForUs) {
  const int own = allowed_processors().front();
  const auto nodes = nodes_of("0-1,4", {{0, ""}, {1, "2000-2003"}, {4, std::to_string(own) + ",2004-2005"}});
  ASSERT_EQ(nodes.size(), 1U);
  EXPECT_EQ(nodes[0].id, 4);
  EXPECT_EQ(nodes[0].processors, std::vector{own});
}

TEST(Numa, DealsShardsOutOnlyWhereTheirThreadsFit) {
  const auto assigned = [](const std::vector<int>& threads) {
    shard::Setup setup = cpu_shards(threads);
    shard::assign_numa_nodes(setup.members, {{0, {0, 1, 2, 3}}, {2, {4, 5, 6, 7}}});
    std::vector<int> ids;
    for (const shard::Member& member : setup.members) ids.push_back(member.numa_node ? member.numa_node->id : -1);
    return ids;
  };
  EXPECT_EQ(assigned({4, 4}), (std::vector{0, 2}));
  EXPECT_EQ(assigned({2, 2, 2, 2}), (std::vector{0, 2, 0, 2}));
  EXPECT_EQ(assigned({3, 3, 2}), (std::vector{-1, -1, -1}));
  EXPECT_EQ(assigned({4}), std::vector{-1});
}

TEST(Numa, AsksForAShardsMemoryOnItsNode) {
  const auto policy_at = [](void* address) {
    int policy = -1;
    syscall(SYS_get_mempolicy, &policy, nullptr, 0, address, MPOL_F_ADDR);
    return policy;
  };
  shard::Setup setup = cpu_shards({1, 1});
  if (policy_at(&setup) < 0) GTEST_SKIP() << "this kernel or container has no memory policies";
  setup.members[1].numa_node = shard::find_numa_nodes().at(0);
  shard::Device device(setup);
  constexpr size_t kSize = size_t{64} << 20;
  const ggml_backend_buffer_ptr buffer(device.memory().allocate_arena(kSize));

  std::vector<int> policies;
  for (const auto& [member, concrete] : static_cast<shard::Storage*>(buffer->context)->buffers())
    policies.push_back(policy_at(static_cast<char*>(ggml_backend_buffer_get_base(concrete.get())) + kSize / 2));
  EXPECT_EQ(policies, (std::vector<int>{MPOL_DEFAULT, MPOL_PREFERRED}));
}

TEST(Numa, KeepsAllOfAShardsThreadsOnItsNode) {
  const std::vector<int> processors = allowed_processors();
  if (processors.size() < 2) GTEST_SKIP() << "needs two processors";
  shard::Setup setup = cpu_shards({kSeveralThreads, 1});
  setup.members[0].numa_node = {0, {processors.front()}};
  setup.members[1].numa_node = {0, {processors.back()}};
  shard::Device device(setup);

  std::array<std::atomic<int>, CPU_SETSIZE> threads_bound_to{};
  const auto note = [](ggml_tensor*, const ggml_tensor*, int, int, void* counts) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) == 1) ++static_cast<std::atomic<int>*>(counts)[sched_getcpu()];
  };
  const auto probe = [&](Sketch& s) {
    return ggml_map_custom1(s, s.floats({1}), note, GGML_N_TASKS_MAX, threads_bound_to.data());
  };
  Sketch(probe, 1).run(device.get());
  EXPECT_EQ(threads_bound_to[processors.front()], kSeveralThreads);
  EXPECT_EQ(threads_bound_to[processors.back()], 1);
  EXPECT_EQ(allowed_processors(), processors) << "the caller's thread stays free";
}

#endif

}  // namespace
}  // namespace shardscope::test
