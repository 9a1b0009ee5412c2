#include "runtime/speculation/draft_kind.h"

#include <algorithm>
#include <array>
#include <set>

#include "ggml-cpp.h"
#include "llama.h"
#include "runtime/errors.h"

namespace shardscope::runtime {
namespace {

// llama.cpp cannot be asked for either of these. They are the files of its src/models that build
// `LLM_GRAPH_TYPE_DECODER_MTP`, and those of them that do not assert `n_layer_nextn == 1`.

bool runs_prediction_heads(const std::string& architecture) {
  static const std::set<std::string> kNames{"bailingmoe3", "cohere2moe",     "deepseek2", "deepseek32", "deepseek4",
                                            "glm-dsa",     "glm4moe",        "glm5-next", "hy_v3",      "mellum",
                                            "mimo2",       "nemotron_h_moe", "qwen35",    "qwen35moe",  "qwen3next",
                                            "qwen4exp",    "step35"};
  return kNames.count(architecture) != 0;
}

bool runs_several_prediction_layers(const std::string& architecture) {
  return architecture == "hy_v3" || architecture == "mimo2" || architecture == "step35";
}

/// What a model's files hold, of all its parts.
class Contents {
 public:
  explicit Contents(const std::string& path) {
    const gguf_context_ptr first = add_part(path);
    const int64_t name = find_key(first.get(), "general.architecture", GGUF_TYPE_STRING);
    if (name >= 0) architecture = gguf_get_val_str(first.get(), name);
    const int64_t layers = find_key(first.get(), (architecture + ".nextn_predict_layers").c_str(), GGUF_TYPE_UINT32);
    if (layers >= 0) prediction_layers = gguf_get_val_u32(first.get(), layers);

    const int64_t count = find_key(first.get(), "split.count", GGUF_TYPE_UINT16);
    const int parts = count >= 0 ? gguf_get_val_u16(first.get(), count) : 1;
    std::array<char, 4096> prefix{};
    std::array<char, 4096> part{};
    if (llama_split_prefix(prefix.data(), prefix.size(), path.c_str(), 0, parts) == 0) return;
    for (int index = 1; index < parts; ++index) {
      llama_split_path(part.data(), part.size(), prefix.data(), index, parts);
      add_part(part.data());
    }
  }

  bool has_tensor(const std::string& part_of_name) const {
    return std::any_of(tensors_.begin(), tensors_.end(),
                       [&](const std::string& name) { return name.find(part_of_name) != std::string::npos; });
  }

  bool has_prediction_heads() const { return has_tensor(".nextn."); }

  std::string architecture;
  uint32_t prediction_layers = 0;

 private:
  static int64_t find_key(const gguf_context* header, const char* key, gguf_type type) {
    const int64_t index = gguf_find_key(header, key);
    return index >= 0 && gguf_get_kv_type(header, index) == type ? index : -1;
  }

  gguf_context_ptr add_part(const std::string& path) {
    gguf_context_ptr header(gguf_init_from_file(path.c_str(), {true, nullptr}));
    if (!header) throw Misfit(path + " cannot be read as a GGUF file.");
    for (int64_t index = 0; index < gguf_get_n_tensors(header.get()); ++index) {
      tensors_.emplace_back(gguf_get_tensor_name(header.get(), index));
    }
    return header;
  }

  std::vector<std::string> tensors_;
};

Draft::Kind identify_heads(const Contents& contents) {
  if (!contents.has_prediction_heads()) throw Misfit("This model has no multi-token prediction heads.");
  if (!runs_prediction_heads(contents.architecture)) {
    throw Misfit("llama.cpp cannot run the multi-token prediction heads of " + contents.architecture + " models.");
  }
  if (contents.prediction_layers > 1 && !runs_several_prediction_layers(contents.architecture)) {
    throw Misfit("The prediction heads have " + std::to_string(contents.prediction_layers) +
                 " layers, and llama.cpp can run only one for " + contents.architecture + " models.");
  }
  return Draft::Kind::mtp;
}

Draft::Kind identify_file(const Contents& contents) {
  const bool is_dflash_variant = contents.has_tensor("markov_w1") || contents.has_tensor("lilicorr");
  if (is_dflash_variant || contents.architecture == "eagle3" || contents.architecture == "gemma4-assistant") {
    throw Misfit("This kind of drafter is not supported, only draft models, prediction heads, DFlash and DFlash2.");
  }
  if (contents.architecture == "dflash") {
    return contents.has_tensor("selector_hidden") ? Draft::Kind::dflash2 : Draft::Kind::dflash;
  }
  const bool has_only_heads = contents.has_prediction_heads() && !contents.has_tensor("blk.0.");
  return has_only_heads ? identify_heads(contents) : Draft::Kind::model;
}

}  // namespace

Draft::Kind identify_draft(const ModelOptions& options) {
  if (!options.draft.path.empty()) return identify_file(Contents(options.draft.path));
  return options.draft.kind == Draft::Kind::mtp ? identify_heads(Contents(options.path)) : options.draft.kind;
}

}  // namespace shardscope::runtime
