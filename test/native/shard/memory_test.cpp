#include <gtest/gtest.h>

#include <set>

#include "runtime/log.h"
#include "shard/inspect/audit.h"
#include "shard/inspect/snapshot.h"
#include "shard/memory/repacking.h"
#include "support/layers.h"
#include "support/random_graph.h"
#include "support/test_device.h"

namespace shardscope::test {
namespace {

ggml_tensor* four_layers(Sketch& s) {
  ggml_tensor* x = input(s);
  for (int layer = 0; layer < 4; ++layer) {
    x = s.keep(residual(s, attention(s, x, {4, 2, true, std::to_string(layer)}), x));
    s.keep(ggml_transpose(s, ggml_repeat_4d(s, x, kWidth, 30 * kTokens, 1, 1)));
  }
  return x;
}

shard::Setup limited(TestDevices& members, size_t max_buffer) {
  shard::Setup setup = members.setup();
  setup.max_buffer = max_buffer;
  setup.follow(Sketch(four_layers, 1).plan({1, 1}));
  return setup;
}

// The test devices fail any graph with a tensor that is not in a concrete buffer of theirs.
TEST(Memory, ResolvesViewsAcrossSeveralBuffersPerDevice) {
  constexpr size_t kLimit = size_t{160} * 1024;
  TestDevices members(2);
  shard::Device device(limited(members, kLimit));
  Sketch sketch(four_layers, 1);
  EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(four_layers, 1).run(cpu())), 1e-4);
  for (const TestDevice& member : members) EXPECT_LE(member.largest_allocation, kLimit);

  const shard::Snapshot snapshot = shard::describe({&device}, sketch.programs());
  std::map<std::string, std::set<int>> viewed_buffers;
  for (const shard::Snapshot::Node& node : snapshot.nodes) {
    if (!node.view_of) continue;
    const shard::Snapshot::Shard& shard = node.shards.at(0);
    EXPECT_EQ(shard.buffer, snapshot.nodes[*node.view_of].shards.at(0).buffer) << node.name;
    viewed_buffers[snapshot.buffers[shard.buffer.value()].usage].insert(*shard.buffer);
  }
  EXPECT_GT(viewed_buffers["weights"].size(), 1U);
  EXPECT_GT(viewed_buffers["compute"].size(), 1U);
}

TEST(Memory, RepacksTheMatricesOfCpuShardsWhereStockWould) {
  const auto both = [](Sketch& s) {
    ggml_tensor* x = input(s);
    return residual(s, feed_forward(s, x, 512, GGML_TYPE_Q4_0, GGML_TYPE_Q4_0), experts(s, x, 512, GGML_TYPE_Q4_0));
  };
  shard::Setup setup{{{"CPU0", cpu()}, {"CPU1", cpu()}, {"CPU2", cpu()}}};
  setup.follow(Sketch(both, 1).plan({1, 1, 1}));
  shard::Device device(setup);
  Sketch sketch(both, 1);
  EXPECT_LT(worst_error({sketch.run(device.get()).at(0)}, {Sketch(both, 1).run(cpu()).at(0)}), 1e-4);

  for (const char* name : {"w_up", "w_down", "up_experts", "down_experts"}) {
    const ggml_tensor& matrix = *ggml_graph_get_tensor(&sketch.graph(), name);
    const bool stock_repacks = shard::buffer_type_for_matrix(cpu(), matrix) != ggml_backend_cpu_buffer_type();
    EXPECT_EQ(device.memory().locate(matrix).is_repacked, stock_repacks) << name;
#if defined(__x86_64__)
    EXPECT_EQ(stock_repacks, __builtin_cpu_supports("avx2") != 0) << name;
#endif
  }
}

size_t compute_bytes(const Sketch::Build& build, int devices) {
  TestDevices members(devices);
  shard::Setup setup = members.setup();
  setup.follow(Sketch(build, 1).plan(std::vector<double>(devices, 1)));
  shard::Device device(setup);
  Sketch sketch(build, 1);
  EXPECT_LT(worst_error(sketch.run(device.get()), Sketch(build, 1).run(cpu())), 1e-8);
  return shard::describe({&device}, sketch.programs()).devices.at(0).compute_bytes;
}

TEST(Memory, SizesComputeMemoryByShard) {
  const auto wide = [](Sketch& s) { return feed_forward(s, input(s), 3072, GGML_TYPE_F32, GGML_TYPE_F32); };
  const size_t whole = compute_bytes(wide, 1);
  for (const int devices : {2, 3, 4}) EXPECT_EQ(compute_bytes(wide, devices), whole / devices);
}

// ggml computes all three in one place, and the norm needs whole rows.
TEST(Memory, SizesASplitResultForAWholeOneThatTakesItsPlace) {
  const auto chain = [](Sketch& s) { return ggml_rms_norm(s, ggml_sqr(s, ggml_neg(s, s.floats({kWidth, 4}))), 0); };
  TestDevices members(2);
  shard::Setup setup = members.setup();
  setup.pattern_of = [](const ggml_tensor&) { return shard::Pattern({{64, shard::only(0)}, {64, shard::only(1)}}); };
  shard::Device device(setup);
  Sketch sketch(chain, 1);
  EXPECT_EQ(sketch.run(device.get()), Sketch(chain, 1).run(cpu()));
  EXPECT_EQ(count_collectives(sketch.programs(), "all-gather"), 1);
}

TEST(Memory, SlicesAMirroredSourceWithoutStoppingTheDevices) {
  const auto product = [](Sketch& s) { return ggml_mul_mat(s, s.weight("matrix", {kWidth, 4}), input(s)); };
  TestDevices members(2);
  shard::Setup setup = members.setup();
  setup.pattern_of = [](const ggml_tensor& leaf) {
    const shard::Pattern interleaved({{32, shard::only(0)}, {160, shard::only(1)}, {64, shard::only(0)}});
    return std::string(leaf.name) == "matrix" ? interleaved : shard::Pattern();
  };
  shard::Device device(setup);
  Sketch sketch(product, 1);
  EXPECT_EQ(sketch.run(device.get()), Sketch(product, 1).run(cpu()));
  EXPECT_EQ(to_text(*sketch.programs().at(0)), "node_0 = MUL_MAT: partial (row-parallel)\nall-reduce node_0\n");
}

TEST(Memory, RefusesAShardAboveTheLimitByName) {
  TestDevices members(2);
  shard::Device device(limited(members, 100000));
  const runtime::LoggedError error;
  EXPECT_THROW(Sketch(four_layers, 1).allocate(device.get()), std::runtime_error);
  EXPECT_EQ(error.message(), "0qkv on T0 needs 131072 bytes in one buffer, above the max buffer size of 100000");
}

TEST(Memory, NamesTheDeviceThatIsFull) {
  TestDevices members(2);
  members[1].allocation_limit = 1000;
  shard::Device device(limited(members, SIZE_MAX));
  const runtime::LoggedError error;
  EXPECT_THROW(Sketch(four_layers, 1).allocate(device.get()), std::runtime_error);
  EXPECT_EQ(error.message(), "T1 has no room for 1 MiB more");
}

// Saving a sequence reads and writes ranges smaller than a row, through views that are made after loading.
TEST(Memory, ReadsAndWritesAnyRangeThroughALateViewOfAView) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    TestDevices members(2 + seed % 3);
    shard::Device device(with_random_plan(members.setup(), seed));
    const ggml_context_ptr context(ggml_init({8 * ggml_tensor_overhead(), nullptr, true}));
    ggml_tensor* root = ggml_new_tensor_3d(context.get(), seed % 2 == 0 ? GGML_TYPE_F16 : GGML_TYPE_Q8_0, 96, 4, 3);
    const ggml_backend_buffer_ptr buffer(
        ggml_backend_alloc_ctx_tensors_from_buft(context.get(), device.memory().type()));
    ggml_tensor* planes = ggml_view_2d(context.get(), root, 96, 8, root->nb[1], root->nb[2]);
    ggml_tensor* rows = ggml_view_2d(context.get(), planes, 96, 5, root->nb[1], root->nb[1]);
    ggml_backend_view_init(rows);

    std::vector<char> expected(ggml_nbytes(root));
    ggml_backend_buffer_clear(buffer.get(), 0);
    for (int write = 0; write < 6; ++write) {
      const size_t offset = random() % ggml_nbytes(rows);
      std::vector<char> bytes(random() % (ggml_nbytes(rows) - offset), char(write));
      if (write % 2 == 0) {
        std::generate(bytes.begin(), bytes.end(), [&] { return char(random()); });
        ggml_backend_tensor_set(rows, bytes.data(), offset, bytes.size());
      } else {
        ggml_backend_tensor_memset(rows, write, offset, bytes.size());
      }
      std::copy(bytes.begin(), bytes.end(), &expected[rows->view_offs + offset]);
      std::vector<char> read(bytes.size());
      ggml_backend_tensor_get(rows, read.data(), offset, read.size());
      ASSERT_TRUE(read == bytes) << "seed " << seed;
    }
    ASSERT_FALSE(shard::audit_bytes(*root, expected.data())) << "seed " << seed;
  }
}

}  // namespace
}  // namespace shardscope::test
