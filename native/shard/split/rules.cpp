#include "shard/split/rules.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "ggml-impl.h"

namespace shardscope::shard {
namespace {

using Factors = std::vector<Factor>;

/// A copy may change the shape, but keeps the order of the elements.
Factors copy(const ggml_tensor& node) {
  const Binding flat{1, ggml_nelements(&node)};
  return {Factor{"copy", flat.extent, {flat, flat}, flat}};
}

Factors matrix_product(const ggml_tensor& node) {
  // With this hint a kernel may ignore the matrix and run the transform instead.
  if (ggml_get_op_params_i32(&node, 1) == GGML_HINT_SRC0_IS_HADAMARD) {
    return parse_factors(node, "rotation", ",.nab->.nab");
  }
  Factors factors = parse_factors(node, "batched product", "..AB,..ab->..ab");
  const auto add = [&](const char* rule, const char* signature) {
    for (const Factor& factor : parse_factors(node, rule, signature)) factors.push_back(factor);
  };
  add("row-parallel", "k,k->");
  add("column-parallel", ".m,->m");
  add("product by input", ",.n->.n");
  return factors;
}

Factors expert_product(const ggml_tensor& node) {
  Factors factors = parse_factors(node, "row-parallel", "k,k,->");
  for (const Factor& factor : parse_factors(node, "column-parallel", ".m,,->m")) factors.push_back(factor);
  return factors;
}

Factors gate(const ggml_tensor& node) {
  Factors factors = parse_factors(node, "gate", "abcd,abcd->abcd");
  if (!node.src[1] && !factors.empty()) {
    // A single source has both halves in each row, and they must be split alike.
    factors.front().extent = factors.front().sources[0].extent = node.ne[0];
  }
  return factors;
}

/// For operations that shift or join along some dimensions, and pass the others through.
Factors other_dimensions(const ggml_tensor& node, const char* rule, bool (*is_changed)(const ggml_tensor&, int)) {
  std::string dimensions = "abcd";
  for (int dim = 0; dim < GGML_MAX_DIMS; ++dim) {
    if (is_changed(node, dim)) dimensions[dim] = '.';
  }
  return parse_factors(node, rule, dimensions + "," + dimensions + "->" + dimensions);
}

Factors write_rows(const ggml_tensor& node) {
  const ggml_tensor& cache = *node.view_src;
  const int64_t width = cache.ne[0];
  // A transposed cache is written element by element: each token's `width` values go to as many rows of it.
  const bool is_transposed = node.ne[0] == 1 && width > 1 && ggml_nelements(&node) == ggml_nelements(&cache) &&
                             node.ne[1] == ggml_nelements(&node) && node.src[0]->ne[1] % width == 0;
  if (!is_transposed) return parse_factors(node, "write rows", "a.cd,.cd,a.cd->a.cd");
  const Binding value{1, width};
  const Binding row{cache.ne[1], width};
  Factor factor{"write transposed", width, {value, value, row}, row};
  factor.rebases_indices = true;
  return {factor};
}

/// Divides a recurrence by head. Its flat result is the output, shaped like `output`, and then states shaped like
/// `state`.
Factors recurrence(const ggml_tensor& node, const char* signature, const ggml_tensor& output,
                   const ggml_tensor& state) {
  Factors factors = parse_factors(node, "recurrence by head", signature);
  for (Factor& heads : factors) {
    heads.result = {output.ne[0], heads.extent};
    heads.state_offset = ggml_nelements(&output);
    heads.state_unit = state.ne[0] * state.ne[1];
  }
  return factors;
}

/// ALiBi takes a head's slope from its index, which a shard would count from its own first head.
bool has_alibi(const ggml_tensor& node) {
  return ggml_get_op_params_f32(&node, 1) != 0;
}

Factors all_factors_of(const ggml_tensor& node) {
  const auto rule = [&](const char* name, const char* signature) { return parse_factors(node, name, signature); };
  // clang-format off
  switch (node.op) {
    case GGML_OP_ADD: case GGML_OP_SUB: case GGML_OP_MUL: case GGML_OP_DIV: case GGML_OP_ADD1: case GGML_OP_SCALE:
    case GGML_OP_SQR: case GGML_OP_SQRT: case GGML_OP_LOG: case GGML_OP_SIN: case GGML_OP_COS: case GGML_OP_CLAMP:
    case GGML_OP_UNARY: case GGML_OP_LEAKY_RELU: case GGML_OP_FILL: case GGML_OP_REPEAT:
      return rule("elementwise", "abcd,abcd->abcd");
    case GGML_OP_NORM: case GGML_OP_RMS_NORM: case GGML_OP_L2_NORM: case GGML_OP_SUM_ROWS: case GGML_OP_MEAN:
    case GGML_OP_CUMSUM: case GGML_OP_ARGSORT: case GGML_OP_TOP_K: case GGML_OP_POOL_1D:
      return rule("by row", ".bcd->.bcd");
    case GGML_OP_TRI: case GGML_OP_DIAG: case GGML_OP_DIAG_MASK_INF: case GGML_OP_DIAG_MASK_ZERO:
    case GGML_OP_SOLVE_TRI: case GGML_OP_POOL_2D:
      return rule("by matrix", "..cd,..cd->..cd");
    case GGML_OP_DUP: case GGML_OP_CONT: case GGML_OP_CPY:
      return copy(node);

    case GGML_OP_MUL_MAT:    return matrix_product(node);
    case GGML_OP_MUL_MAT_ID: return expert_product(node);
    case GGML_OP_ADD_ID:     return rule("expert bias", "a,a,->a");
    case GGML_OP_ARGMAX:     return rule("by row", ".b->b");
    case GGML_OP_GLU:        return gate(node);
    case GGML_OP_GET_ROWS:   return rule("read rows", "a.cd,.cd->a.cd");
    case GGML_OP_SET_ROWS:   return write_rows(node);

    case GGML_OP_ROPE: case GGML_OP_ROPE_BACK:
      return rule("rope by head", ".h.d,,->.h.d");
    case GGML_OP_SOFT_MAX:
      if (has_alibi(node)) return {};
      return node.src[1] ? rule("softmax by head", "..hd,..hd,h->..hd") : rule("by row", ".bhd,,h->.bhd");
    case GGML_OP_FLASH_ATTN_EXT:
      if (has_alibi(node)) return {};
      return rule("attention by head", "..h,..H,..H,..h,h,->.h");

    case GGML_OP_SSM_CONV:        return rule("convolution by channel", ".c,.c->c");
    case GGML_OP_SSM_SCAN:        return recurrence(node, "..h,.h,h,.h,.H,.H,->", *node.src[1], *node.src[0]);
    case GGML_OP_GATED_DELTA_NET: return recurrence(node, ".h,.h,.h,.h,.h,..h->", *node.src[2], *node.src[5]);

    case GGML_OP_LIGHTNING_INDEXER: return rule("by token", "..t,,.t,.t->.t");
    case GGML_OP_TOP_K_MASK:        return rule("by token", ".t,.t,.t,,.t->.t");
    case GGML_OP_DSV4_HC_COMB:      return rule("by token", ".t,,->..t");
    case GGML_OP_DSV4_HC_POST:      return rule("mix streams", "a,a,,->a");
    case GGML_OP_DSV4_HC_PRE:       return rule("mix streams", node.op_params[1] != 0 ? "a,a->a" : "a,->a");

    case GGML_OP_CONCAT:
      return other_dimensions(node, "join", [](const ggml_tensor& t, int dim) { return t.op_params[0] == dim; });
    case GGML_OP_ROLL:
      return other_dimensions(node, "roll", [](const ggml_tensor& t, int dim) { return t.op_params[dim] != 0; });
    case GGML_OP_PAD:
      return other_dimensions(node, "pad", [](const ggml_tensor& t, int dim) { return t.ne[dim] != t.src[0]->ne[dim]; });

    default:
      return {};
  }
  // clang-format on
}

}  // namespace

Factors factors_of(const ggml_tensor& node) {
  const auto is_empty = [](const ggml_tensor* source) { return source && ggml_is_empty(source); };
  if (std::any_of(std::begin(node.src), std::end(node.src), is_empty)) return {};
  Factors factors = all_factors_of(node);
  // A factor of extent 1 comes last, since it only moves the whole operation to some of the devices.
  std::stable_partition(factors.begin(), factors.end(), [](const Factor& factor) { return factor.extent > 1; });
  return factors;
}

int64_t alignment_of(const ggml_tensor& node, const Factor& factor, const Alignments& alignments) {
  if (node.op == GGML_OP_SSM_CONV) {
    return factor.extent % alignments.convolution_channels == 0 ? alignments.convolution_channels : 1;
  }
  if (node.op != GGML_OP_FLASH_ATTN_EXT) return 1;
  const ggml_tensor& keys = *node.src[1];
  const auto larger = alignments.query_heads.upper_bound(keys.ne[0]);
  if (larger == alignments.query_heads.begin()) return 1;
  return std::gcd(factor.extent / keys.ne[2], std::prev(larger)->second);
}

bool is_linear(const ggml_tensor& node, unsigned partial_sources) {
  constexpr unsigned kFirst = 1;
  constexpr unsigned kSecond = 2;
  switch (node.op) {
    case GGML_OP_ADD:
    case GGML_OP_SUB:
      // A mirrored term, such as a bias, would join the sum once per device.
      return partial_sources == (kFirst | kSecond);
    case GGML_OP_ADD_ID:
      // This bias is worth an exception. The experts are added up next, which leaves far fewer values to all-reduce.
      return partial_sources == kFirst && ggml_is_contiguous(node.src[0]);
    case GGML_OP_MUL:
      return partial_sources == kFirst || partial_sources == kSecond;
    case GGML_OP_SCALE:
      return ggml_get_op_params_f32(&node, 1) == 0;
    case GGML_OP_GET_ROWS:
    case GGML_OP_CONT:
    case GGML_OP_SUM_ROWS:
    case GGML_OP_MEAN:
      return partial_sources == kFirst;
    default:
      return false;
  }
}

}  // namespace shardscope::shard
