#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <set>
#include <string>

#include "ggml-backend-impl.h"
#include "shard/devices/setup.h"

namespace shardscope::test {

/// A CPU buffer whose bounds a sanitizer knows, at any size. Its owner frees its context, with `ggml_aligned_free`.
ggml_backend_buffer_t allocate_on_heap(size_t size);

/// The CPU, made as unforgiving as a GPU and then some. Its memory starts as NaNs and cannot be reached by pointer,
/// and it fails any graph with a tensor that is not within one of its own concrete buffers and initialised by it. It
/// fuses a gate where CUDA would, and counts the calls that are slow on a card.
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
  bool needs_tensors_initialised = true;
  bool pipelines = false;  ///< It claims asynchronous work and events, as a card does.
  bool offloads = false;   ///< It takes over a prompt's products with the host's weights, as a card does.
  size_t largest_allocation = 0;
  size_t allocation_limit = SIZE_MAX;  ///< For any one allocation.

  std::atomic<int> driver_queries{0};  ///< For its type, its memory or its properties.
  std::atomic<int> blocking_copies{0};
  std::atomic<int> fused_gates{0};

  /// Call it before a graph's node is computed. It spoils what a fused kernel that starts there would write over.
  void fuse(const ggml_cgraph& graph, int index);

 private:
  ggml_backend_buffer_t allocate(size_t size);
  ggml_backend_t start_backend();
  ggml_status compute(ggml_backend_t inner, ggml_cgraph graph) const;
  bool owns(const ggml_tensor& tensor) const;

  /// llama.cpp tells buffer types apart by name.
  const std::string memory_name_ = "Test" + std::to_string(reinterpret_cast<uintptr_t>(this));
  ggml_backend_device device_{};
  ggml_backend_buffer_type type_{};
};

/// Test devices named T0, T1 and so on.
struct TestDevices : std::deque<TestDevice> {
  using deque::deque;

  shard::Setup setup();

  /// The sum of one of their counts, which then starts from 0 again.
  int take(std::atomic<int> TestDevice::*count);
};

}  // namespace shardscope::test
