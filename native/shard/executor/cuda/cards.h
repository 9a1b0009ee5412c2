#pragma once

#include <deque>
#include <memory>

#include "shard/executor/cuda/card.h"
#include "shard/executor/device_group.h"

namespace shardscope::shard::cuda {

/// The cards of a shard device, and the transport between them. The first card is the leader. A step ends on its
/// stream.
class Cards {
 public:
  Cards(const Setup& setup, std::shared_ptr<DeviceGroup> group);

  int size() const { return int(cards_.size()); }
  Card& operator[](int device) { return cards_[device]; }
  Card& leader() { return cards_.front(); }
  const Driver& driver() const { return *driver_; }
  DeviceGroup& group() { return *group_; }
  Transport& transport() { return *transport_; }

  /// Queues a device's part of a round. Every device must have queued the previous round, or called `mark_computed`.
  void start_round(const Exchange& exchange, size_t round, int device);

  /// Makes a device's computing wait for the exchange. Every device must have queued its last round.
  void compute_after(const Exchange& exchange, int device);

  /// Queues the inputs. The devices must be idle. The leader's next work waits for all inputs.
  void upload(const std::vector<Upload>& uploads);

  /// `fork` makes every device's computing wait for the leader's stream. `join` does the reverse.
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
