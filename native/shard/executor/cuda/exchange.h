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

/// A device's moves follow its own earlier work, in order.
struct Round {
  Round(int devices, bool follows) : follows_all(follows), moves(devices) {}

  bool
      follows_all;  ///< They also follow every device's part of the round before, or of the computing before the first.
  std::vector<std::vector<Move>> moves;  ///< By device.
};

struct Exchange {
  std::vector<Round> rounds;
  bool writes_to_peers;  ///< Then a device must wait for everyone's last round, and not only for its own.
};

/// An input in pinned host memory, which every device needs.
struct Input {
  float* staged;
  Addresses shards;
  size_t words;
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// Exchanges must run in the order in which they were asked for, within a step.
  virtual Exchange all_reduce(const Addresses& shards, Range range) = 0;

  /// A single round, for idle devices.
  virtual Exchange upload(const std::vector<Input>& inputs) const = 0;
};

}  // namespace shardscope::shard::cuda
