#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "shard/error.h"

namespace shardscope::shard {

/// A thread per device. They work through a job side by side, and sleep between jobs.
class DeviceThreads {
  struct Shared;

 public:
  struct Barrier {
    /// Returns once every device has called it. Throws if another device has failed. The last to arrive first runs
    /// its `while_all_wait`, which may use every device.
    void wait(const std::function<void()>& while_all_wait = nullptr) const;

    Shared& shared;
    int device;
  };

  using Job = std::function<void(int device, const Barrier& barrier)>;

  DeviceThreads(std::vector<std::string> names, std::chrono::milliseconds stall_timeout);
  DeviceThreads(const DeviceThreads&) = delete;
  DeviceThreads& operator=(const DeviceThreads&) = delete;
  ~DeviceThreads();

  /// Throws the first device's failure, or `LostDevice` if no meeting happens for too long. The job must own all that
  /// it uses, since a stalled thread is left behind with it.
  void run(Job job);

  /// Not while a thread is stalled.
  bool is_idle() const;

 private:
  std::string name_late_devices() const;

  std::vector<std::string> names_;
  std::chrono::milliseconds stall_timeout_;
  std::shared_ptr<Shared> shared_;
  std::vector<std::thread> threads_;
};

using Barrier = DeviceThreads::Barrier;

}  // namespace shardscope::shard
