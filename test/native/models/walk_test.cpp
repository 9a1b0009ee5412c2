#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "gguf.h"
#include "shard/ggml/device.h"
#include "support/reference_walk.h"
#include "support/small_stack.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;

TEST(Zoo, DerivesAsTheReferenceWalkDoes) {
  int models = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(zoo_folder())) {
    SCOPED_TRACE(file.path().stem());
    TestDevices members(2 + models++ % 2);
    runtime::Context context(load(sharded(stock(file.path().stem()), members)), {});
    // The first step has no outputs, which leaves the end of its graph empty.
    for (const auto& [count, outputs] : {std::pair{5, 0}, {1, 1}}) {
      context.process(tokens(0, count), outputs);
      ASSERT_FALSE(context.latest_step().empty());
      for (const auto& program : context.latest_step()) EXPECT_TRUE(matches_reference_walk(*program));
    }
  }
  EXPECT_EQ(models, 142);
}

/// A copy of a two-layer model with its layers repeated. The weights are a hole in the file, and so zero.
void write_deepened(const std::string& from, const std::string& to, int layers) {
  ggml_context* tensors = nullptr;
  const gguf_context_ptr original(gguf_init_from_file(from.c_str(), {true, &tensors}));
  const ggml_context_ptr owner(tensors);
  const gguf_context_ptr deep(gguf_init_empty());
  gguf_set_kv(deep.get(), original.get());
  for (int64_t key = 0; key < gguf_get_n_kv(original.get()); ++key) {
    const std::string name = gguf_get_key(original.get(), key);
    if (name.find(".block_count") != std::string::npos) gguf_set_val_u32(deep.get(), name.c_str(), layers);
    if (gguf_get_kv_type(original.get(), key) != GGUF_TYPE_ARRAY || gguf_get_arr_n(original.get(), key) != 2) continue;
    const gguf_type type = gguf_get_arr_type(original.get(), key);
    const size_t size = type == GGUF_TYPE_BOOL ? 1 : 4;
    const auto* pair = static_cast<const char*>(gguf_get_arr_data(original.get(), key));
    std::vector<char> repeated(layers * size);
    for (size_t byte = 0; byte < repeated.size(); ++byte) repeated[byte] = pair[byte % (2 * size)];
    gguf_set_arr_data(deep.get(), name.c_str(), type, repeated.data(), layers);
  }

  size_t bytes = 0;
  for (ggml_tensor* tensor = ggml_get_first_tensor(tensors); tensor; tensor = ggml_get_next_tensor(tensors, tensor)) {
    const bool is_layered = std::string(tensor->name).rfind("blk.", 0) == 0;
    for (int layer = is_layered ? tensor->name[4] - '0' : layers - 1; layer < layers; layer += 2) {
      ggml_tensor copy = *tensor;
      if (is_layered) ggml_format_name(&copy, "blk.%d%s", layer, tensor->name + 5);
      gguf_add_tensor(deep.get(), &copy);
      bytes += GGML_PAD(ggml_nbytes(tensor), gguf_get_alignment(deep.get()));
    }
  }
  gguf_write_to_file(deep.get(), to.c_str(), true);
  fs::resize_file(to, fs::file_size(to) + bytes);
}

size_t peak_stack_of_hybrid(int layers) {
  runtime::ModelOptions options = stock("qwen35-dense");
  const std::string shallow =
      std::exchange(options.path, testing::TempDir() + "hybrid-" + std::to_string(getpid()) + ".gguf");
  write_deepened(shallow, options.path, layers);
  TestDevices members(2);
  runtime::Context context(load(sharded(options, members)), {});
  fs::remove(options.path);
  context.process(tokens(0, 4), 1);

  // A program's graph is a ggml graph in its own right, which stands in here for llama.cpp's.
  const shard::Program& program = *context.latest_step().back();
  std::vector<ggml_tensor*> nodes;
  ggml_tensor* last_gate = nullptr;
  int recurrent_layers = 0;
  for (const shard::Node& node : program.graph) {
    auto* tensor = const_cast<ggml_tensor*>(&node.tensor);
    tensor->extra = nullptr;  // Its size is for the split that is about to change.
    if (!node.is_given) nodes.push_back(tensor);
    if (node.tensor.op == GGML_OP_GLU) last_gate = nodes.back();
    if (node.tensor.op == GGML_OP_GATED_DELTA_NET) ++recurrent_layers;
  }
  EXPECT_EQ(recurrent_layers, (layers + 1) / 2);
  ggml_cgraph graph{0, int(nodes.size()), 0, nodes.data()};
  const auto recycle = [&] {
    last_gate->op = GGML_OP_RMS_NORM;
    last_gate->src[1] = nullptr;
  };
  return peak_stack_of_compiling(members.setup(), const_cast<shard::Memory&>(*program.memory), graph, recycle);
}

TEST(Walk, TakesNoMoreStackForAHybridOf65LayersThanForOneOf3) {
  if (!kCanRunOnSmallStack) GTEST_SKIP() << "needs a larger stack under this sanitizer";
  const size_t shallow = peak_stack_of_hybrid(3);
  const size_t deep = peak_stack_of_hybrid(65);
  std::cout << "peak stack: " << shallow << " bytes for 3 layers, " << deep << " for 65\n";
  EXPECT_LE(deep, shallow + kAllocatorPaths);
  EXPECT_LT(deep, kStackLimit);
}

}  // namespace
}  // namespace shardscope::test
