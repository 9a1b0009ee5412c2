#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "shard/error.h"

namespace shardscope::shard {

/// A thread pool with one thread per device. All threads run the same job, and sleep between jobs.
class DeviceThreads {
  struct Shared;

 public:
  struct Barrier {
    /// Returns once every device has called it. Throws if another device has failed. The last device to arrive runs its
    /// `while_all_wait` before the others go on, and may use every device in it.
    void wait(const std::function<void()>& while_all_wait = nullptr) const;

    Shared& shared;
    int device;
  };

  using Job = std::function<void(int device, const Barrier& barrier)>;

  DeviceThreads(std::vector<std::string> names, std::chrono::milliseconds stall_timeout);
  DeviceThreads(const DeviceThreads&) = delete;
  DeviceThreads& operator=(const DeviceThreads&) = delete;
  ~DeviceThreads();

  /// Runs the job on every device. Throws the first failure, or `LostDevice` if no barrier is passed within the
  /// timeout. The job must own all that it uses, since a stalled thread keeps it.
  void run(Job job);

  /// False while a thread is stalled.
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
