#include "shard/executor/device_threads.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "shard/split/pattern.h"

namespace shardscope::shard {
namespace {

/// Waking a sleeping thread takes longer than most waits in a step.
constexpr auto kSpinTime = std::chrono::milliseconds(2);

/// Unwinds a device's job after another device has failed.
struct Abandoned {};

}  // namespace

struct DeviceThreads::Shared {
  explicit Shared(int devices) : all(only(devices) - 1) {}

  void work(int device, const std::string& name) {
    const Barrier barrier{*this, device};
    for (uint64_t done = 0;; ++done) {
      wait([&] { return jobs != done || is_closing; });
      if (jobs == done) return;
      try {
        job(device, barrier);
      } catch (const Abandoned&) {
      } catch (const std::system_error& error) {
        // Vulkan's backend throws these, as after a driver's reset.
        has_lost_device = true;
        fail(name + " was lost: " + error.what(), {{}, name});
      } catch (const std::exception& error) {
        const auto* ours = dynamic_cast<const Error*>(&error);
        ErrorFacts facts = ours ? ours->facts : ErrorFacts{};
        facts.device = name;
        fail(name + ": " + error.what(), facts);
      }
      if ((finished |= only(device)) == all) {
        const std::lock_guard lock(mutex);
        job_done.notify_one();
      }
    }
  }

  void arrive(int device, const std::function<void()>& while_all_wait) {
    const uint64_t entered = generation;
    if ((arrived |= only(device)) == all) {
      if (while_all_wait) while_all_wait();
      arrived = 0;
      ++generation;
      wake();
    }
    wait([&] { return generation != entered || has_failed; });
    if (generation == entered) throw Abandoned{};
  }

  void fail(const std::string& message, const ErrorFacts& facts) {
    const std::lock_guard lock(mutex);
    if (!has_failed.exchange(true)) failure = Error(message, facts);
    changed.notify_all();
  }

  /// Yields while it spins, so that shards can share cores when they outnumber them.
  template <typename Condition>
  void wait(Condition is_met) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!is_met() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (is_met()) return;
    std::unique_lock lock(mutex);
    ++sleepers;
    changed.wait(lock, is_met);
    --sleepers;
  }

  void wake() {
    if (sleepers == 0) return;
    const std::lock_guard lock(mutex);
    changed.notify_all();
  }

  const DeviceMask all;
  Job job;
  std::atomic<uint64_t> jobs{0};
  std::atomic<uint64_t> generation{0};
  std::atomic<DeviceMask> arrived{0};
  std::atomic<DeviceMask> finished{all};
  std::atomic<bool> has_failed{false};
  std::atomic<bool> has_lost_device{false};
  std::atomic<bool> is_closing{false};
  std::atomic<int> sleepers{0};

  std::mutex mutex;
  std::condition_variable changed;
  std::condition_variable job_done;
  Error failure{""};
};

void Barrier::wait(const std::function<void()>& while_all_wait) const {
  shared.arrive(device, while_all_wait);
}

DeviceThreads::DeviceThreads(std::vector<std::string> names, std::chrono::milliseconds stall_timeout)
    : names_(std::move(names)), stall_timeout_(stall_timeout), shared_(std::make_shared<Shared>(int(names_.size()))) {
  for (int device = 0; device < int(names_.size()); ++device) {
    threads_.emplace_back([shared = shared_, device, name = names_[device]] { shared->work(device, name); });
  }
}

DeviceThreads::~DeviceThreads() {
  shared_->is_closing = true;
  shared_->wake();
  for (int device = 0; device < int(threads_.size()); ++device) {
    if (holds(shared_->finished, device)) {
      threads_[device].join();
    } else {
      threads_[device].detach();
    }
  }
}

bool DeviceThreads::is_idle() const {
  return shared_->finished == shared_->all;
}

void DeviceThreads::run(Job job) {
  Shared& shared = *shared_;
  if (!is_idle()) throw LostDevice("an earlier step is still stalled");
  shared.job = std::move(job);
  shared.arrived = shared.finished = 0;
  shared.has_failed = false;
  ++shared.jobs;
  shared.wake();

  std::unique_lock lock(shared.mutex);
  for (uint64_t seen = shared.generation;; seen = shared.generation) {
    if (shared.job_done.wait_for(lock, stall_timeout_, [&] { return shared.finished == shared.all; })) break;
    if (shared.generation != seen) continue;
    const std::string late = name_late_devices();
    shared.has_failed = true;
    shared.changed.notify_all();
    throw LostDevice(late + " stopped answering");
  }
  shared.job = nullptr;
  if (shared.has_lost_device) throw LostDevice(shared.failure.what(), shared.failure.facts);
  if (shared.has_failed) throw Error(shared.failure);
}

/// Names the first device that has not reached the barrier. If all have, they are stuck in shared work, so it names
/// all.
std::string DeviceThreads::name_late_devices() const {
  const DeviceMask punctual = shared_->arrived | shared_->finished;
  std::string joined;
  for (int device = 0; device < int(names_.size()); ++device) {
    if (!holds(punctual, device)) return names_[device];
    joined += (device == 0 ? "" : " + ") + names_[device];
  }
  return joined;
}

}  // namespace shardscope::shard
