#include "support/random_graph.h"

#include <algorithm>
#include <memory>

#include "plugin/random_pattern.h"

namespace shardscope::test {
namespace {

std::vector<int64_t> shape_of(const ggml_tensor* x) {
  return {x->ne, x->ne + GGML_MAX_DIMS};
}

ggml_tensor* dense(Sketch& s, ggml_tensor* x) {
  return ggml_is_contiguous(x) && x->nb[0] == sizeof(float) ? x : ggml_cont(s, x);
}
ggml_tensor* rows(Sketch& s, ggml_tensor* x) {
  return x->nb[0] == sizeof(float) ? x : ggml_cont(s, x);
}

ggml_tensor* slice(Sketch& s, ggml_tensor* x, int64_t dim, int64_t begin, int64_t length) {
  std::vector<int64_t> ne = shape_of(x);
  ne[dim] = length;
  ggml_tensor* view = ggml_view_tensor(s, x);
  // Made by hand, since ggml's own functions take no stride for the first dimension.
  std::copy(ne.begin(), ne.end(), view->ne);
  view->view_offs += begin * x->nb[dim];
  view->op = GGML_OP_VIEW;
  view->src[0] = x;
  return view;
}

ggml_tensor* reshape(Sketch& s, ggml_tensor* x) {
  std::vector<int64_t> ne(GGML_MAX_DIMS, 1);
  int64_t rest = ggml_nelements(x);
  for (int64_t prime = 2; rest > 1; ++prime) {
    for (; rest % prime == 0; rest /= prime) ne[s.pick(0, 2)] *= prime;
  }
  return ggml_reshape_4d(s, dense(s, x), ne[0], ne[1], ne[2], ne[3]);
}

ggml_tensor* random_operation(Sketch& s, ggml_tensor* x, ggml_tensor* other) {
  const int64_t dim = s.pick(0, 2);
  std::vector<int64_t> shape = shape_of(x);
  // clang-format off
  switch (s.pick(0, 13)) {
    case 0: return ggml_tanh(s, dense(s, x));
    case 1: return ggml_scale_bias(s, dense(s, x), 0.5F, float(s.pick(0, 1)));
    case 2: return ggml_add(s, rows(s, x), ggml_are_same_shape(x, other) ? rows(s, other) : s.floats(shape));
    case 3: shape[dim] = 1; return ggml_mul(s, rows(s, x), s.floats(shape));
    case 4: case 5: return ggml_mul_mat(s, s.floats({x->ne[0], 2 * s.pick(1, 4)}), dense(s, x));
    case 6: return ggml_soft_max(s, dense(s, x));
    case 7: return reshape(s, x);
    case 8: return dim == 0 ? ggml_transpose(s, x) : dim == 1 ? ggml_permute(s, x, 0, 2, 1, 3) : ggml_permute(s, x, 1, 2, 0, 3);
    case 9: {
      const int64_t begin = s.pick(0, x->ne[dim] - 1);
      return slice(s, x, dim, begin, s.pick(1, x->ne[dim] - begin));
    }
    case 10: shape[dim] = s.pick(1, 3); return ggml_concat(s, dense(s, x), s.floats(shape), int(dim));
    case 11: shape[dim] += 2; return ggml_cpy(s, x, slice(s, s.floats(shape), dim, s.pick(0, 2), x->ne[dim]));
    case 12: return ggml_scale_inplace(s, dense(s, x), -1);
    default: s.keep(ggml_neg(s, ggml_cont(s, slice(s, x, dim, 0, 0)))); return x;
  }
  // clang-format on
}

}  // namespace

ggml_tensor* random_graph(Sketch& s) {
  std::vector<ggml_tensor*> pool{s.floats({2 * s.pick(1, 6), s.pick(1, 6), s.pick(1, 4)})};
  const auto recent = [&] { return pool[std::max<int64_t>(0, int64_t(pool.size()) - s.pick(1, 3))]; };
  for (int step = 0; step < 30; ++step) {
    ggml_tensor* x = recent();
    pool.push_back(random_operation(s, x, recent()));
    ggml_build_forward_expand(&s.graph(), pool.back());
    if (s.pick(0, 5) == 0) s.keep(ggml_cont(s, pool.back()));
  }
  return ggml_cont(s, pool.back());
}

shard::Setup with_random_plan(shard::Setup setup, unsigned seed) {
  setup.pattern_of = [devices = setup.devices(), random = std::make_shared<std::mt19937>(seed)](
                         const ggml_tensor& tensor) { return shard::random_pattern(tensor, devices, *random); };
  return setup;
}

}  // namespace shardscope::test
