#pragma once

#include <vector>

#include "runtime/model/partial_state.h"
#include "runtime/speculation/drafter.h"

namespace shardscope::runtime {

/// The state that returns a context to an earlier length, once its KV caches have been cut there.
struct Checkpoint {
  size_t length = 0;
  PartialState model;
  Drafter::Saved drafter;

  size_t bytes() const { return model.size + drafter.model.size + drafter.carried.size(); }
};

/// A few checkpoints in host memory, spread over a sequence.
class Checkpoints {
 public:
  /// The new checkpoint must be the longest.
  void add(Checkpoint checkpoint);

  void forget_after(size_t length);

  const Checkpoint* latest() const { return kept_.empty() ? nullptr : &kept_.back(); }

 private:
  bool has_too_many() const;

  std::vector<Checkpoint> kept_;  ///< By length.
};

}  // namespace shardscope::runtime
