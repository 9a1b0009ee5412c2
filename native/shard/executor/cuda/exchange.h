#pragma once

#include <cstddef>
#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/range.h"

// An exchange between CUDA devices, as data. A transport says what moves where, and `Cards` carries that out.

namespace shardscope::shard::cuda {

/// One buffer on each device, as words of four bytes.
using Addresses = std::vector<float*>;

/// Writes the sum of the sources to every target, within the range. With one source it is a copy.
struct Move {
  Addresses sources;
  Addresses targets;
  Range range;
};

/// The moves that the devices make side by side. Each device makes its own in order, after its earlier work.
struct Round {
  Round(int devices, bool follows) : follows_all(follows), moves(devices) {}

  /// The moves also wait for every device's previous round. The first round waits for every device's computing.
  bool follows_all;
  std::vector<std::vector<Move>> moves;  ///< By device.
};

struct Exchange {
  std::vector<Round> rounds;
  bool writes_to_peers;  ///< If so, a device must wait for every device's last round, not only its own.
};

/// An input in pinned host memory, which every device needs.
struct Input {
  float* staged;
  Addresses shards;
  size_t words;
};

/// Turns an all-reduce or an upload into rounds of moves, for one way in which cards can reach each other.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Within a step, exchanges must run in the order in which they were requested.
  virtual Exchange all_reduce(const Addresses& shards, Range range) = 0;

  /// Returns a single round. The devices must be idle when it runs.
  virtual Exchange upload(const std::vector<Input>& inputs) const = 0;
};

}  // namespace shardscope::shard::cuda
