#include "shard/executor/cuda/runner.h"

#include <thread>

#include "shard/executor/cuda/capture_mutex.h"
#include "shard/executor/recording.h"

namespace shardscope::shard::cuda {

Runner::Runner(const Setup& setup, std::shared_ptr<DeviceGroup> group, DeviceThreads& threads)
    : setup_(setup),
      threads_(threads),
      cards_(std::make_shared<Cards>(setup, std::move(group))),
      may_replay_(setup.path.replays) {}

void Runner::run(const std::shared_ptr<const Program>& program, const std::vector<Upload>& inputs) {
  if (!threads_.is_idle() || !cards_->are_idle()) throw LostDevice("an earlier step is still stalled");
  const std::shared_ptr<Prepared> prepared = prepared_.get(program, *cards_);
  // Capture on the second run. The first makes ggml allocate its pools and handles, which a capture cannot contain.
  if (++prepared->runs == 2 && may_replay_ && prepared->schedule.suits_replay())
    prepared->replay = capture(prepared->schedule);

  try {
    cards_->upload(inputs);
    queue(program, prepared);
  } catch (const LostDevice&) {
    throw;
  } catch (const Error&) {
    // What was queued must not run into the next step.
    cards_->join();
    wait();
    throw;
  }
  wait();
}

void Runner::queue(const std::shared_ptr<const Program>& program, const std::shared_ptr<Prepared>& prepared) {
  if (prepared->replay) {
    cards_->driver().replay(prepared->replay.get(), cards_->leader().stream());
    if (Recording* recording = Recording::current()) ++recording->replays;
    return;
  }
  cards_->fork();
  threads_.run([program, cards = cards_, prepared](int device, const Barrier& barrier) {
    prepared->schedule.queue(device, barrier);
  });
  cards_->join();
}

std::shared_ptr<OpaqueReplay> Runner::capture(const Schedule& schedule) {
  const std::lock_guard lock(capture_mutex);
  const Driver& driver = cards_->driver();
  Capture captured = nullptr;
  try {
    driver.begin_capture(cards_->leader().stream(), kRelaxedCapture);
    try {
      cards_->fork();
      schedule.queue_for_capture();
      cards_->join();
    } catch (const Error&) {
      driver.end_capture.status(cards_->leader().stream(), &captured);
      if (captured) driver.destroy_capture.status(captured);
      throw;
    }
    driver.end_capture(cards_->leader().stream(), &captured);
    Replay replay = nullptr;
    driver.instantiate(&replay, own(captured, driver.destroy_capture).get(), 0);
    return own(replay, driver.destroy_replay);
  } catch (const Error& error) {
    GGML_LOG_WARN("shard: steps are not replayed, since %s\n", error.what());
    may_replay_ = false;
    return nullptr;
  }
}

/// Polls like CUDA's own wait, but with a timeout.
void Runner::wait() {
  constexpr auto kSpinTime = std::chrono::milliseconds(100);
  const auto start = std::chrono::steady_clock::now();
  while (!cards_->are_idle()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    // The cards all wait for each other, so there is no telling which one stalled.
    if (waited > setup_.stall_timeout) throw LostDevice(setup_.description() + " stopped answering");
    if (waited < kSpinTime) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

}  // namespace shardscope::shard::cuda
