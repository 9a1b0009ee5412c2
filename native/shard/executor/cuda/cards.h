#pragma once

#include <deque>
#include <memory>

#include "shard/executor/cuda/card.h"
#include "shard/executor/device_group.h"

namespace shardscope::shard::cuda {

/// The cards of a device, with the transport between them. The first is the leader, on whose stream a step ends.
class Cards {
 public:
  Cards(const Setup& setup, std::shared_ptr<DeviceGroup> group);

  int size() const { return int(cards_.size()); }
  Card& operator[](int device) { return cards_[device]; }
  Card& leader() { return cards_.front(); }
  const Driver& driver() const { return *driver_; }
  DeviceGroup& group() { return *group_; }
  Transport& transport() { return *transport_; }

  /// Queues a device's part of a round. Every device must have queued the round before, or marked its computing.
  void start_round(const Exchange& exchange, size_t round, int device);

  /// Makes a device's computing follow the exchange, once every device has queued its last round.
  void compute_after(const Exchange& exchange, int device);

  /// Queues the inputs, for idle devices. What the leader does next follows them all.
  void upload(const std::vector<Upload>& uploads);

  /// Makes every device's computing follow the leader's stream, or the reverse.
  void fork();
  void join();

  bool are_idle() const;

 private:
  void make_moves(const Round& round, size_t index, int device);

  std::shared_ptr<const Driver> driver_;
  std::shared_ptr<DeviceGroup> group_;
  ggml_backend_buffer_type_t pinned_;
  std::deque<Card> cards_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace shardscope::shard::cuda
