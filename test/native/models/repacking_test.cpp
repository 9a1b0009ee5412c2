#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "runtime/inspect/verify.h"
#include "support/zoo.h"

namespace shardscope::test {
namespace {

TEST(Repacking, GivesRightLogitsWhereAMatrixHasAStridedInput) {
  runtime::ModelOptions options = stock("deepseek2-moe");
  const std::string original =
      std::exchange(options.path, testing::TempDir() + std::to_string(getpid()) + "-q4_0.gguf");
  llama_model_quantize_params params = llama_model_quantize_default_params();
  params.ftype = LLAMA_FTYPE_MOSTLY_Q4_0;
  params.nthread = 1;
  ASSERT_EQ(llama_model_quantize(original.c_str(), options.path.c_str(), &params), 0U);

  const runtime::DeviceChoice shard{"CPU", cpu()};
  const runtime::Stage whole{{shard}};
  const runtime::Stage split{{shard, shard}, true};
  for (const std::vector<runtime::Stage>& stages : {std::vector{whole}, {whole, whole}, {split}}) {
    options.stages = stages;
    const runtime::Verdict verdict = runtime::verify(options);
    EXPECT_TRUE(verdict.matches()) << stages.size() << " stages, error " << verdict.error;
  }
  std::filesystem::remove(options.path);
}

}  // namespace
}  // namespace shardscope::test
