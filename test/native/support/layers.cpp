#include "support/layers.h"

namespace shardscope::test {

ggml_tensor* input(Sketch& s) {
  return s.floats({kWidth, kTokens});
}

ggml_tensor* attention(Sketch& s, ggml_tensor* x, const Attention& options) {
  const auto weight = [&](const char* name, const std::vector<int64_t>& shape, ggml_type type = GGML_TYPE_F32) {
    return s.weight((options.prefix + name).c_str(), shape, type);
  };
  const int64_t head_size = options.head_size;
  const int64_t q_width = options.heads * head_size;
  const int64_t kv_width = options.kv_heads * head_size;
  ggml_tensor* fused = options.is_fused ? ggml_mul_mat(s, weight("qkv", {kWidth, q_width + 2 * kv_width}), x) : nullptr;
  const auto project = [&](const char* name, int64_t offset, int64_t width) {
    ggml_tensor* rows = fused ? fused : ggml_mul_mat(s, weight(name, {kWidth, width}), x);
    return ggml_view_3d(s, rows, head_size, width / head_size, kTokens, head_size * sizeof(float), rows->nb[1],
                        fused ? offset * sizeof(float) : 0);
  };
  ggml_tensor* slots = s.indices({0, 1, 2});
  const auto through_cache = [&](const char* name, ggml_tensor* heads) {
    constexpr int64_t kCells = 8;
    ggml_tensor* cache = weight(name, {kv_width, kCells}, GGML_TYPE_F16);
    ggml_build_forward_expand(
        &s.graph(), ggml_set_rows(s, cache, ggml_view_2d(s, heads, kv_width, kTokens, heads->nb[2], 0), slots));
    return ggml_view_3d(s, cache, head_size, kCells, options.kv_heads, cache->nb[1], head_size * cache->nb[0], 0);
  };

  ggml_tensor* q = ggml_permute(s, project("q", 0, q_width), 0, 2, 1, 3);
  ggml_tensor* k = through_cache("cache_k", project("k", q_width, kv_width));
  ggml_tensor* v = through_cache("cache_v", project("v", q_width + kv_width, kv_width));
  ggml_tensor* heads = ggml_set_name(ggml_flash_attn_ext(s, q, k, v, nullptr, 1.0F / kWidth, 0, 0), "heads");
  ggml_tensor* out = weight("out", {q_width, kWidth}, options.out_type);
  return ggml_set_name(ggml_mul_mat(s, out, ggml_reshape_2d(s, heads, q_width, kTokens)), "attention");
}

ggml_tensor* feed_forward(Sketch& s, ggml_tensor* x, int64_t width, ggml_type up_type, ggml_type down_type) {
  ggml_tensor* gate = ggml_set_name(ggml_mul_mat(s, s.weight("w_gate", {kWidth, width}, up_type), x), "gate");
  ggml_tensor* up = ggml_set_name(ggml_mul_mat(s, s.weight("w_up", {kWidth, width}, up_type), x), "up");
  ggml_tensor* hidden = ggml_set_name(ggml_swiglu_split(s, gate, up), "hidden");
  return ggml_set_name(ggml_mul_mat(s, s.weight("w_down", {width, kWidth}, down_type), hidden), "down");
}

ggml_tensor* experts(Sketch& s, ggml_tensor* x, int64_t width, ggml_type type, bool have_biases) {
  constexpr int64_t kExperts = 4;
  constexpr int64_t kUsed = 3;
  ggml_tensor* chosen = s.indices({kUsed, kTokens}, kExperts);
  ggml_tensor* up = ggml_mul_mat_id(s, s.weight("up_experts", {kWidth, width, kExperts}, type),
                                    ggml_reshape_3d(s, x, kWidth, 1, kTokens), chosen);
  ggml_tensor* down =
      ggml_mul_mat_id(s, s.weight("down_experts", {width, kWidth, kExperts}, type), ggml_relu(s, up), chosen);
  if (have_biases) down = ggml_add_id(s, down, s.weight("down_biases", {kWidth, kExperts}), chosen);
  ggml_tensor* weighted = ggml_mul(s, down, s.floats({1, kUsed, kTokens}));
  ggml_tensor* sum = nullptr;
  for (int64_t expert = 0; expert < kUsed; ++expert) {
    ggml_tensor* term = ggml_view_2d(s, weighted, kWidth, kTokens, weighted->nb[2], expert * weighted->nb[1]);
    sum = sum ? ggml_add(s, sum, term) : term;
  }
  return ggml_set_name(sum, "experts");
}

ggml_tensor* residual(Sketch& s, ggml_tensor* block, ggml_tensor* x) {
  return ggml_set_name(ggml_rms_norm(s, ggml_set_name(ggml_add(s, block, x), "sum"), 1e-5F), "norm");
}

Sketch::Build blocks(int count, int64_t tokens, int64_t width) {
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

shard::Setup in_blocks(TestDevices& devices) {
  shard::Setup setup = devices.setup();
  setup.pattern_of = [count = setup.devices()](const ggml_tensor& weight) {
    if (weight.name[0] != 'u' && weight.name[0] != 'd') return shard::Pattern();
    std::vector<shard::Pattern::Run> runs(8, {weight.name[0] == 'u' ? weight.ne[0] : 1, 0});
    for (int row = 0; row < 8; ++row) runs[row].mask = shard::only(row * count / 8);
    return shard::Pattern(runs);
  };
  return setup;
}

}  // namespace shardscope::test
