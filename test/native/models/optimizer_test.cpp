#include <gtest/gtest.h>

#include "ggml-impl.h"
#include "runtime/placement/dry_run.h"
#include "shard/memory/floats.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

bool is_product(const ggml_tensor* node) {
  return node->op == GGML_OP_MUL_MAT;
}

/// Moves the second product, which needs only what the first needs, to right after it, and holds them all to the end.
void optimize(ggml_cgraph& graph, const ggml_backend_graph_optimize_params& params) {
  ggml_tensor** const end = graph.nodes + graph.n_nodes;
  ggml_tensor** const first = std::find_if(graph.nodes, end, is_product);
  ggml_tensor** const second = std::find_if(first + 1, end, is_product);
  std::rotate(first + 1, second, second + 1);
  std::for_each(graph.nodes, end - 1, [&](ggml_tensor* node) {
    if (is_product(node)) params.add_alloc_dep(params.user_data, node, end[-1]);
  });
}

TEST(Optimizer, OfAMemberOrdersEveryDevicesGraphAndIsForeseenByThePlan) {
  TestDevices members(2);
  const runtime::ModelOptions options = sharded(stock("llama-dense"), members);
  const size_t unheld_bytes = runtime::plan_snapshot(options, 1).devices.at(0).compute_bytes;
  members[0].optimize = optimize;

  runtime::Context context(load(options), {});
  runtime::Context unsharded(load(stock("llama-dense")), {});
  for (runtime::Context* each : {&context, &unsharded}) each->process(tokens(0, 1), 1);
  EXPECT_LT(shard::normalized_error(context.logits(), unsharded.logits()), 1e-4);
  for (const shard::MemberGraph& member : context.latest_step().at(0)->members) {
    const ggml_cgraph graph = member.view(0, member.size());
    EXPECT_TRUE(is_product(std::find_if(graph.nodes, graph.nodes + graph.n_nodes, is_product)[1]));
  }

  const size_t held_bytes = context.snapshot().value().devices.at(0).compute_bytes;
  EXPECT_GT(held_bytes, unheld_bytes);
  EXPECT_EQ(runtime::plan_snapshot(options, 1).devices.at(0).compute_bytes, held_bytes);
}

}  // namespace
}  // namespace shardscope::test
