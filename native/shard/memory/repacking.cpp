#include "shard/memory/repacking.h"

#include "ggml-cpp.h"
#include "shard/devices/member.h"

namespace shardscope::shard {
namespace {

/// ggml cannot be asked whether a buffer type takes a matrix, so ask whether it supports a product with one.
bool takes(ggml_backend_dev_t device, ggml_backend_buffer_type_t type, ggml_tensor matrix) {
  constexpr size_t kTensors = 3;
  constexpr int64_t kTokens = 512;
  const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(type, 0));
  const ggml_context_ptr owned_context(ggml_init({kTensors * ggml_tensor_overhead(), nullptr, true}));
  ggml_context* context = owned_context.get();
  matrix.buffer = empty.get();

  if (ggml_n_dims(&matrix) <= 2) {
    ggml_tensor* input = ggml_new_tensor_2d(context, GGML_TYPE_F32, matrix.ne[0], kTokens);
    return ggml_backend_dev_supports_op(device, ggml_mul_mat(context, &matrix, input));
  }
  ggml_tensor* input = ggml_new_tensor_3d(context, GGML_TYPE_F32, matrix.ne[0], 1, kTokens);
  ggml_tensor* experts = ggml_new_tensor_2d(context, GGML_TYPE_I32, 1, kTokens);
  return ggml_backend_dev_supports_op(device, ggml_mul_mat_id(context, &matrix, input, experts));
}

}  // namespace

std::vector<ggml_backend_buffer_type_t> repacking_types(ggml_backend_dev_t device) {
  if (!is_cpu(device)) return {};
  const auto list = find_function<ggml_backend_dev_get_extra_bufts_t>(device, "ggml_backend_dev_get_extra_bufts");
  std::vector<ggml_backend_buffer_type_t> types;
  for (ggml_backend_buffer_type_t* type = list ? list(device) : nullptr; type && *type; ++type) types.push_back(*type);
  return types;
}

ggml_backend_buffer_type_t buffer_type_for_matrix(ggml_backend_dev_t device, const ggml_tensor& matrix) {
  for (ggml_backend_buffer_type_t type : repacking_types(device)) {
    if (takes(device, type, matrix)) return type;
  }
  return ggml_backend_dev_buffer_type(device);
}

}  // namespace shardscope::shard
