#pragma once

#include <utility>

#include "shard/executor/cuda/driver.h"

namespace shardscope::shard::cuda {

/// Lets one context reach another's memory, for as long as anyone holds such a link. The switch is the whole process's,
/// and while it is on, ggml's own copies between the two cards use it too, so a link that failed its trial must not
/// stay.
class PeerLink {
 public:
  /// Throws `Error` if the driver refuses.
  PeerLink(const Driver& driver, Context from, Context to);
  PeerLink(const PeerLink&) = delete;
  PeerLink& operator=(const PeerLink&) = delete;
  ~PeerLink();

 private:
  const Driver& driver_;
  std::pair<Context, Context> ends_;
};

}  // namespace shardscope::shard::cuda
