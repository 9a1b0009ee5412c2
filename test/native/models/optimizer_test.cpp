#include <gtest/gtest.h>

#include "ggml-impl.h"
#include "runtime/dry_run.h"
#include "shard/audit.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

/// Moves the product named `Kcur-0` to right after `Qcur-0`'s, and holds every product to the end.
void optimize(ggml_cgraph& graph, const ggml_backend_graph_optimize_params& params) {
  ggml_tensor** const end = graph.nodes + graph.n_nodes;
  const auto product = [&](const std::string& name) {
    return std::find_if(graph.nodes, end,
                        [&](const ggml_tensor* node) { return node->op == GGML_OP_MUL_MAT && node->name == name; });
  };
  std::rotate(product("Qcur-0") + 1, product("Kcur-0"), product("Kcur-0") + 1);
  std::for_each(graph.nodes, end - 1, [&](ggml_tensor* node) {
    if (node->op == GGML_OP_MUL_MAT) params.add_alloc_dep(params.user_data, node, end[-1]);
  });
}

TEST(Optimizer, OfAMemberOrdersEveryDevicesGraphAndIsForeseenByThePlan) {
  TestDevices members(2);
  const runtime::ModelOptions options = sharded(stock("llama-dense"), members);
  const size_t unheld_bytes = runtime::plan_snapshot(options, 1).devices.at(0).compute_bytes;
  members[0].optimize = optimize;

  runtime::Context context(load(options), {});
  runtime::Context unsharded(load(stock("llama-dense")), {});
  for (runtime::Context* each : {&context, &unsharded}) each->decode(tokens(0, 1), 1);
  EXPECT_LT(shard::normalized_error(context.logits(), unsharded.logits()), 1e-4);
  EXPECT_NE(to_text(*context.latest_step().at(0)).find("(column-parallel)\nKcur-0 = MUL_MAT"), std::string::npos);

  const size_t held_bytes = context.snapshot().value().devices.at(0).compute_bytes;
  EXPECT_GT(held_bytes, unheld_bytes);
  EXPECT_EQ(runtime::plan_snapshot(options, 1).devices.at(0).compute_bytes, held_bytes);
}

}  // namespace
}  // namespace shardscope::test
