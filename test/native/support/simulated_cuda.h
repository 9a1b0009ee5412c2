#pragma once

#include <map>
#include <mutex>

#include "shard/executor/cuda/driver.h"
#include "support/simulated_streams.h"
#include "support/test_device.h"

namespace shardscope::test {

/// CUDA cards without a GPU: test devices that queue their work on simulated streams, and a driver that runs our
/// kernels' own source on the host. A kernel may touch only memory that its card could reach. One exists at a time.
class SimulatedCuda {
 public:
  enum class Peers { work, refused, lose_writes };

  explicit SimulatedCuda(int count, unsigned seed = 0);
  ~SimulatedCuda();

  /// The path of that name, with the simulated driver.
  static shard::Path path(const std::string& name);

  TestDevices cards;
  SimulatedStreams streams;

  Peers peers = Peers::work;
  std::set<std::pair<int, int>> enabled_peers;
  bool has_virtual_memory = true;
  int capability = 8;            ///< The major number.
  bool has_all_reduce = true;    ///< Otherwise the backend declines every sum, as it does before Volta.
  bool rounds_sums = false;      ///< To BF16, even if the environment tells the backend not to.
  std::string failing_function;  ///< Of the driver, or the name of a node.

  /// Calls that queue work: the driver's, and the nodes that ggml is given.
  int launches = 0;
  int host_waits = 0;  ///< On one of ggml's streams.
  int backend_sums = 0;
  size_t sent_bytes = 0;  ///< From card to card, by ggml.

 private:
  struct Driver;  ///< In simulated_driver.cpp.
  struct Backend;
  using Point = SimulatedStreams::Point;

  using Lock = std::lock_guard<std::mutex>;

  static constexpr int kHost = -1;

  struct Region {
    size_t size;
    int card;  ///< Or the host, for pinned memory.
  };

  static inline SimulatedCuda* machine = nullptr;
  static inline thread_local int current_context = kHost;

  void become_cuda(TestDevice& card);
  ggml_backend_buffer_t allocate_pinned(size_t size);
  ggml_backend_buffer_t note(ggml_backend_buffer_t buffer, int card);
  bool reaches(int card, const void* address, size_t size) const;
  int index_of(ggml_backend_dev_t device);

  std::mutex mutex_;
  std::map<const char*, Region> regions_;
  ggml_backend_device_i plain_device_{};
  ggml_backend_buffer_type_i plain_memory_{};
  ggml_backend_buffer_type pinned_{};
  ggml_backend_reg registry_{};
};

}  // namespace shardscope::test
