#include "runtime/model/tokenizer.h"

#include <gtest/gtest.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "common.h"
#include "llama-cpp.h"

namespace shardscope::test {
namespace {

/// One of llama.cpp's vocabularies, and a pre-tokenizer in place of its own.
using TokenizerChoice = std::pair<const char*, const char*>;

std::string repeated(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string llama_file(const std::string& path, size_t most_bytes) {
  std::ostringstream text;
  text << std::ifstream(LLAMA_SOURCE "/" + path).rdbuf();
  return text.str().substr(0, text.str().rfind('\n', most_bytes));
}

class Tokenizer : public testing::TestWithParam<TokenizerChoice> {
 protected:
  void SetUp() override {
    const auto [vocabulary, pre_tokenizer] = GetParam();
    llama_model_kv_override overrides[2] = {{LLAMA_KV_OVERRIDE_TYPE_STR, "tokenizer.ggml.pre"}, {}};
    std::strncpy(overrides[0].val_str, pre_tokenizer, sizeof overrides[0].val_str - 1);
    llama_model_params params = llama_model_default_params();
    params.vocab_only = true;
    params.kv_overrides = overrides;
    const std::string path = std::string(LLAMA_SOURCE "/models/ggml-vocab-") + vocabulary + ".gguf";
    model_.reset(llama_model_load_from_file(path.c_str(), params));
    ASSERT_TRUE(model_);
  }

  const llama_vocab* vocab() const { return llama_model_get_vocab(model_.get()); }

  runtime::Tokens tokens_of(const std::string& text) const {
    return runtime::tokenize(vocab(), text, runtime::Spellings::become_tokens);
  }

  void expect_stock_tokens() const {
    const std::string mixed = llama_file("README.md", 12000) + "<|endoftext|>  \n" +
                              llama_file("src/llama.cpp", 12000) + llama_file("models/ggml-vocab-gpt-2.gguf.inp", 4000);
    std::string line = mixed;
    std::replace(line.begin(), line.end(), '\n', ' ');
    for (const std::string& text : {mixed + mixed, line, repeated("这是一个没有换行的长句子，", 400)}) {
      ASSERT_GT(text.size(), 12000U);
      EXPECT_TRUE(tokens_of(text) == common_tokenize(vocab(), text, false, true)) << text.substr(0, 40);
    }
  }

  void expect_whole_long_words() const {
    for (const char* unit : {"A", "中", " ", "/\n", "a b "}) {
      const std::string text = "x" + repeated(unit, 32000 / (unit[0] == 'a' ? 4 : 1));
      std::string spelled;
      for (const llama_token token : tokens_of(text)) spelled += common_token_to_piece(vocab(), token);
      // SentencePiece puts a space before it.
      EXPECT_TRUE(spelled == text || spelled == " " + text) << unit;
    }
  }

 private:
  llama_model_ptr model_;
};

TEST_P(Tokenizer, GivesStockTokensForOrdinaryTextAndLosesNothingOfAnEndlessWord) {
  expect_stock_tokens();
  expect_whole_long_words();
}

INSTANTIATE_TEST_SUITE_P(Each, Tokenizer,
                         testing::Values(TokenizerChoice{"gpt-2", "gpt-4o"}, TokenizerChoice{"gpt-2", "deepseek-v3"},
                                         TokenizerChoice{"gpt-2", "exaone-moe"}, TokenizerChoice{"mpt", "mpt"},
                                         TokenizerChoice{"phi-3", "default"}));

}  // namespace
}  // namespace shardscope::test
