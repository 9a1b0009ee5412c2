#include "shard/split/operations.h"

namespace shardscope::test {
namespace {

using Shape = std::vector<int64_t>;
using Tensor = ggml_tensor*;

Shape any_shape(Sketch& s) {
  return {s.pick(1, 8), s.pick(1, 6), s.pick(1, 4), s.pick(1, 3)};
}
Tensor any(Sketch& s) {
  return s.floats(any_shape(s));
}

/// A shape that can be tiled to give this one.
Shape divisor_of(Sketch& s, Shape shape) {
  for (int64_t& extent : shape) extent = s.pick(0, 2) == 0 ? 1 : extent % 2 == 0 ? extent / s.pick(1, 2) : extent;
  return shape;
}

Sketch::Build unary(Tensor (*operation)(ggml_context*, Tensor)) {
  return [=](Sketch& s) { return operation(s, any(s)); };
}

Sketch::Build norm(Tensor (*operation)(ggml_context*, Tensor, float)) {
  return [=](Sketch& s) { return operation(s, any(s), 1e-2F); };
}

Sketch::Build binary(Tensor (*operation)(ggml_context*, Tensor, Tensor)) {
  return [=](Sketch& s) {
    const Shape shape = any_shape(s);
    Tensor a = s.floats(shape);
    return operation(s, a, s.floats(s.pick(0, 1) == 0 ? shape : divisor_of(s, shape)));
  };
}

Sketch::Build product(ggml_type type) {
  return [=](Sketch& s) {
    const Shape matrix{s.pick(1, 4) * ggml_blck_size(type), s.pick(1, 9), s.pick(1, 3), s.pick(1, 2)};
    Tensor a = s.floats(matrix, type);
    return ggml_mul_mat(s, a, s.floats({matrix[0], s.pick(1, 5), matrix[2] * s.pick(1, 3), matrix[3] * s.pick(1, 2)}));
  };
}

Tensor rotation(Sketch& s) {
  Tensor result = ggml_mul_mat(s, s.weight("", {64, 64}), s.floats({64, s.pick(1, 6), s.pick(1, 3), s.pick(1, 2)}));
  ggml_mul_mat_set_hint(result, GGML_HINT_SRC0_IS_HADAMARD);
  return result;
}

Tensor expert_product(Sketch& s) {
  const int64_t width = 32 * s.pick(1, 4);
  const int64_t tokens = s.pick(1, 4);
  Tensor matrices = s.floats({width, s.pick(1, 9), 4}, s.pick(0, 1) == 0 ? GGML_TYPE_F32 : GGML_TYPE_Q4_0);
  return ggml_mul_mat_id(s, matrices, s.floats({width, s.pick(1, 2), tokens}), s.indices({2, tokens}, 4));
}

Tensor read_rows(Sketch& s) {
  const Shape shape = any_shape(s);
  return ggml_get_rows(s, s.floats(shape), s.indices({s.pick(1, shape[1]), shape[2], shape[3]}, shape[1]));
}

Tensor write_rows(Sketch& s) {
  const ggml_type type = s.pick(0, 1) == 0 ? GGML_TYPE_F16 : GGML_TYPE_Q8_0;
  const Shape rows{(1 + s.pick(1, 4)) * ggml_blck_size(type), s.pick(1, 3), s.pick(1, 3), s.pick(1, 2)};
  Tensor cache = s.weight("", {rows[0], 5, rows[2], rows[3]}, type);
  return ggml_set_rows(s, cache, s.floats(rows),
                       s.indices({rows[1], s.pick(0, 1) == 0 ? 1 : rows[2]}, 5, GGML_TYPE_I64));
}

Tensor write_transposed(Sketch& s) {
  const int64_t width = s.pick(2, 8);
  const int64_t cells = s.pick(4, 7);
  const int64_t tokens = s.pick(1, 3);
  std::vector<int64_t> places;
  for (int64_t index = 0; index < width * tokens; ++index) places.push_back(index % width * cells + 1 + index / width);
  Tensor cache = ggml_reshape_2d(s, s.weight("", {width, cells}, GGML_TYPE_F16), 1, width * cells);
  return ggml_set_rows(s, cache, s.floats({1, width * tokens}), s.indices(places));
}

Sketch::Build rope(decltype(ggml_rope_ext)* operation) {
  return [=](Sketch& s) {
    Tensor x = s.floats({8, s.pick(1, 6), s.pick(1, 3), s.pick(1, 2)});
    return operation(s, x, s.indices({x->ne[2]}, 9), nullptr, 4, int(2 * s.pick(0, 1)), 0, 10000, 1, 0, 1, 0, 0);
  };
}

Sketch::Build masked_softmax(float alibi) {
  return [=](Sketch& s) {
    Tensor x = any(s);
    Tensor mask = s.floats({x->ne[0], x->ne[1], s.pick(0, 1) == 0 ? 1 : x->ne[2]});
    Tensor result = ggml_soft_max_ext(s, x, mask, 0.5F, alibi);
    ggml_soft_max_add_sinks(result, s.pick(0, 1) == 0 ? nullptr : s.floats({x->ne[2]}));
    return result;
  };
}

Sketch::Build attention(float alibi) {
  return [=](Sketch& s) {
    const Shape kv{16, s.pick(1, 7), s.pick(1, 4)};
    Tensor q = s.floats({16, s.pick(1, 3), kv[2] * s.pick(1, 4)});
    Tensor mask = s.floats({kv[1], q->ne[1], s.pick(0, 1) == 0 ? 1 : q->ne[2]}, GGML_TYPE_F16);
    Tensor result =
        ggml_flash_attn_ext(s, q, s.floats(kv, GGML_TYPE_F16), s.floats(kv, GGML_TYPE_F16), mask, 0.25F, alibi, 0);
    ggml_flash_attn_ext_add_sinks(result, s.pick(0, 1) == 0 ? nullptr : s.floats({q->ne[2]}));
    return result;
  };
}

Tensor scan(Sketch& s) {
  const Shape b{4, s.pick(1, 3), s.pick(1, 3), s.pick(1, 2)};
  const Shape x{s.pick(1, 3), b[1] * s.pick(1, 3), b[2], b[3]};
  return ggml_ssm_scan(s, s.floats({4, x[0], x[1], 3}), s.floats(x), s.floats({x[1], x[2], x[3]}),
                       s.floats({s.pick(0, 1) == 0 ? 1 : 4, x[1]}), s.floats(b), s.floats(b), s.indices({x[3]}, 3), 1);
}

Tensor delta_net(Sketch& s) {
  const Shape k{4, s.pick(1, 4), s.pick(1, 3), s.pick(1, 2)};
  const Shape v{4, k[1] * s.pick(1, 2), k[2], k[3]};
  return ggml_gated_delta_net(s, s.floats(k), s.floats(k), s.floats(v),
                              s.floats({s.pick(0, 1) == 0 ? 1 : 4, v[1], v[2], v[3]}), s.floats({1, v[1], v[2], v[3]}),
                              s.floats({4, 4, v[1], v[3]}), 1);
}

Tensor indexer(Sketch& s) {
  const int64_t tokens = s.pick(1, 5);
  return ggml_lightning_indexer(s, s.floats({8, 2, tokens}), s.floats({8, 1, 6}), s.floats({2, tokens}),
                                s.floats({6, tokens}, GGML_TYPE_F16));
}

Tensor join(Sketch& s) {
  Shape shape = any_shape(s);
  Tensor first = s.floats(shape);
  const int64_t dim = s.pick(0, 3);
  shape[dim] = s.pick(1, 4);
  return ggml_concat(s, first, s.floats(shape), int(dim));
}

Tensor repeat(Sketch& s) {
  const Shape shape = any_shape(s);
  return ggml_repeat_4d(s, s.floats(divisor_of(s, shape)), shape[0], shape[1], shape[2], shape[3]);
}

Tensor squares(Sketch& s) {
  return s.floats({4, 4, s.pick(1, 4), s.pick(1, 3)});
}

}  // namespace

std::vector<Operation> operations() {
  // clang-format off
  return {
    {"add", binary(ggml_add)}, {"sub", binary(ggml_sub)}, {"mul", binary(ggml_mul)}, {"div", binary(ggml_div)},
    {"add_in_place", binary(ggml_add_inplace)},
    {"sqr", unary(ggml_sqr)}, {"sqrt", unary(ggml_sqrt)}, {"log", unary(ggml_log)}, {"sin", unary(ggml_sin)},
    {"cos", unary(ggml_cos)}, {"relu", unary(ggml_relu)}, {"silu", unary(ggml_silu)},
    {"sum_rows", unary(ggml_sum_rows)}, {"mean", unary(ggml_mean)}, {"cumsum", unary(ggml_cumsum)},
    {"dup", unary(ggml_dup)}, {"softmax", unary(ggml_soft_max)},
    {"norm", norm(ggml_norm)}, {"rms_norm", norm(ggml_rms_norm)}, {"l2_norm", norm(ggml_l2_norm)},
    {"scale", [](Sketch& s) { return ggml_scale_bias(s, any(s), -2, float(s.pick(0, 1))); }},
    {"clamp", [](Sketch& s) { return ggml_clamp(s, any(s), -0.5F, 0.25F); }},
    {"leaky_relu", [](Sketch& s) { return ggml_leaky_relu(s, any(s), 0.25F, false); }},
    {"fill", [](Sketch& s) { return ggml_fill(s, any(s), 3); }},
    {"repeat", repeat},
    {"argsort", [](Sketch& s) { return ggml_argsort(s, any(s), GGML_SORT_ORDER_DESC); }},
    {"top_k", [](Sketch& s) { return ggml_top_k(s, any(s), 1); }},
    {"argmax", [](Sketch& s) { return ggml_argmax(s, s.floats({5, s.pick(1, 6)})); }},
    {"pool_1d", [](Sketch& s) { return ggml_pool_1d(s, squares(s), GGML_OP_POOL_AVG, 2, 2, 0); }},
    {"pool_2d", [](Sketch& s) { return ggml_pool_2d(s, squares(s), GGML_OP_POOL_MAX, 2, 2, 2, 2, 0, 0); }},
    {"tri", [](Sketch& s) { return ggml_tri(s, squares(s), GGML_TRI_TYPE_LOWER); }},
    {"diag", [](Sketch& s) { return ggml_diag(s, s.floats({4, 1, s.pick(1, 4), s.pick(1, 3)})); }},
    {"diag_mask_inf", [](Sketch& s) { return ggml_diag_mask_inf(s, any(s), 1); }},
    {"diag_mask_zero", [](Sketch& s) { return ggml_diag_mask_zero(s, any(s), 1); }},
    {"solve_tri", [](Sketch& s) {
      Tensor b = squares(s);
      return ggml_solve_tri(s, ggml_exp(s, s.floats({4, 4, b->ne[2], b->ne[3]})), b, true, true, false);
    }},
    {"cast", [](Sketch& s) { return ggml_cast(s, any(s), GGML_TYPE_F16); }},
    {"cont", [](Sketch& s) { Tensor x = any(s); return ggml_cont_2d(s, x, x->ne[3], ggml_nelements(x) / x->ne[3]); }},
    {"copy", [](Sketch& s) { Tensor x = any(s); return ggml_cpy(s, x, s.weight("", {ggml_nelements(x)}, GGML_TYPE_F16)); }},
    {"quantize", [](Sketch& s) { return ggml_cpy(s, s.floats({64, 3}), s.weight("", {64, 3}, GGML_TYPE_Q8_0)); }},
    {"product_f32", product(GGML_TYPE_F32)}, {"product_f16", product(GGML_TYPE_F16)},
    {"product_q8_0", product(GGML_TYPE_Q8_0)}, {"product_q4_k", product(GGML_TYPE_Q4_K)},
    {"rotation", rotation}, {"expert_product", expert_product},
    {"expert_bias", [](Sketch& s) { return ggml_add_id(s, s.floats({6, 2, 3}), s.floats({6, 4}), s.indices({2, 3}, 4)); }},
    {"gate", [](Sketch& s) { const Shape shape = any_shape(s); return ggml_swiglu_split(s, s.floats(shape), s.floats(shape)); }},
    {"fused_gate", [](Sketch& s) { return ggml_geglu(s, s.floats({2 * s.pick(1, 6), s.pick(1, 4), s.pick(1, 3)})); }},
    {"read_rows", read_rows}, {"write_rows", write_rows}, {"write_transposed", write_transposed},
    {"rope", rope(ggml_rope_ext)}, {"rope_back", rope(ggml_rope_ext_back)},
    {"masked_softmax", masked_softmax(0)}, {"alibi_softmax", masked_softmax(8)},
    {"attention", attention(0)}, {"alibi_attention", attention(8)},
    {"convolution", [](Sketch& s) { const int64_t c = s.pick(1, 7); return ggml_ssm_conv(s, s.floats({5, c, 2}), s.floats({3, c})); }},
    {"scan", scan}, {"delta_net", delta_net}, {"indexer", indexer},
    {"top_k_mask", [](Sketch& s) {
      const int64_t tokens = s.pick(1, 5);
      return ggml_top_k_mask(s, s.floats({6, tokens}), s.indices({2, tokens}, 6), nullptr, nullptr, s.indices({1, tokens}, 6));
    }},
    {"stream_weights", [](Sketch& s) { return ggml_dsv4_hc_comb(s, s.floats({24, s.pick(1, 5)}), s.floats({3}), s.floats({24}), 1e-6F, 3); }},
    {"streams_in", [](Sketch& s) { return ggml_dsv4_hc_pre(s, s.floats({6, 4, 3}), s.floats({4, 3})); }},
    {"gated_streams_in", [](Sketch& s) { return ggml_dsv4_hc_pre_gated(s, s.floats({6, 4, 3}), s.floats({6, 4, 3}), 0.5F); }},
    {"streams_out", [](Sketch& s) { return ggml_dsv4_hc_post(s, s.floats({6, 3}), s.floats({6, 4, 3}), s.floats({4, 3}), s.floats({4, 4, 3})); }},
    {"join", join},
    {"roll", [](Sketch& s) { return ggml_roll(s, squares(s), int(s.pick(0, 1)), int(s.pick(-1, 1)), 0, 0); }},
    {"pad", [](Sketch& s) { return ggml_pad(s, any(s), int(s.pick(0, 1)), int(s.pick(0, 1)), 0, int(s.pick(0, 1))); }},
    {"channels_first_without_rule", [](Sketch& s) {
      Tensor kernel = ggml_permute(s, s.floats({1, 4, 3, 3}), 2, 3, 0, 1);
      return ggml_conv_2d_dw_direct(s, kernel, ggml_permute(s, s.floats({4, 5, 6, 2}), 2, 0, 1, 3), 1, 1, 1, 1, 1, 1);
    }},
    {"sum_without_rule", unary(ggml_sum)},
    {"set_without_rule", [](Sketch& s) { return ggml_set_1d_inplace(s, s.weight("", {12}), s.floats({5}), 3 * sizeof(float)); }},
  };
  // clang-format on
}

}  // namespace shardscope::test
