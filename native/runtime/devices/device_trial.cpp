#include "runtime/devices/device_trial.h"

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "ggml-cpp.h"
#include "shard/memory/floats.h"

namespace shardscope::runtime {
namespace {

constexpr int64_t kTrialWidth = 256;

/// A limit on the normalised squared error. Each kind of device rounds a product's operands differently.
constexpr double kTrialTolerance = 1e-3;

void fill_with_waves(ggml_tensor* tensor) {
  std::vector<float> values(ggml_nelements(tensor));
  for (size_t index = 0; index < values.size(); ++index) values[index] = std::sin(float(index * index % 1009));
  std::vector<char> bytes(ggml_nbytes(tensor));
  ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, ggml_nrows(tensor), tensor->ne[0], nullptr);
  ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

std::vector<float> multiply_on(ggml_backend_dev_t device, ggml_type weight_type, int64_t tokens) {
  const ggml_backend_ptr backend(ggml_backend_dev_init(device, nullptr));
  if (!backend) throw std::runtime_error("it could not be started");
  const ggml_context_ptr context(ggml_init({3 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true}));
  ggml_tensor* weight = ggml_new_tensor_2d(context.get(), weight_type, kTrialWidth, kTrialWidth);
  ggml_tensor* input = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, kTrialWidth, tokens);
  ggml_tensor* product = ggml_mul_mat(context.get(), weight, input);
  const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(context.get(), backend.get()));
  if (!buffer) throw std::runtime_error("it has no free memory");
  fill_with_waves(weight);
  fill_with_waves(input);

  ggml_cgraph* graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, product);
  const ggml_status status = ggml_backend_graph_compute(backend.get(), graph);
  if (status != GGML_STATUS_SUCCESS) throw std::runtime_error(ggml_status_to_string(status));
  std::vector<float> result(ggml_nelements(product));
  ggml_backend_tensor_get(product, result.data(), 0, ggml_nbytes(product));
  return result;
}

void compare_with_cpu(ggml_backend_dev_t device, ggml_type weight_type, int64_t tokens) {
  const std::vector<float> actual = multiply_on(device, weight_type, tokens);
  const std::vector<float> expected =
      multiply_on(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), weight_type, tokens);
  if (shard::normalized_error(actual, expected) > kTrialTolerance) {
    throw std::runtime_error(std::string("its product of ") + ggml_type_name(weight_type) + " matrices is wrong");
  }
}

}  // namespace

void try_device(ggml_backend_dev_t device) {
  // On CUDA, the first is one of ggml's own kernels, and the second is cuBLAS's.
  compare_with_cpu(device, GGML_TYPE_Q8_0, 1);
  compare_with_cpu(device, GGML_TYPE_F16, 64);
}

}  // namespace shardscope::runtime
