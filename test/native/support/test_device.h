#pragma once

#include <deque>
#include <functional>
#include <set>

#include "ggml-backend-impl.h"
#include "shard/setup.h"

namespace shardscope::test {

/// The CPU, made as unforgiving as a GPU and then some. Its memory starts as NaNs and cannot be reached by pointer,
/// and it fails any graph with a tensor that is not within one of its own concrete buffers and initialised by it.
class TestDevice {
 public:
  TestDevice();
  TestDevice(const TestDevice&) = delete;
  TestDevice& operator=(const TestDevice&) = delete;

  ggml_backend_dev_t get() { return &device_; }

  std::function<bool(const ggml_tensor&)> declines = [](const ggml_tensor&) { return false; };
  std::function<void(ggml_tensor&)> after_write = [](ggml_tensor&) {};
  std::function<ggml_status(ggml_tensor&)> after_compute = [](ggml_tensor&) { return GGML_STATUS_SUCCESS; };
  std::set<ggml_backend_buffer_t> buffers;  ///< Those not yet freed.
  std::function<void(ggml_cgraph&, const ggml_backend_graph_optimize_params&)> optimize;
  size_t largest_allocation = 0;
  size_t room = SIZE_MAX;  ///< For any one allocation.

 private:
  ggml_backend_buffer_t allocate(size_t size);
  ggml_backend_t start_backend();
  ggml_status compute(ggml_backend_t inner, ggml_cgraph graph) const;
  bool owns(const ggml_tensor& tensor) const;

  ggml_backend_device device_{};
  ggml_backend_buffer_type type_{};
};

/// Test devices named T0, T1 and so on.
struct TestDevices : std::deque<TestDevice> {
  using deque::deque;

  shard::Setup setup();
};

}  // namespace shardscope::test
