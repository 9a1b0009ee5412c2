#pragma once

#include <utility>

#include "shard/executor/cuda/driver.h"

namespace shardscope::shard::cuda {

/// Enables peer access from one context to another while any such link exists. The setting is process-wide, and ggml's
/// own copies between the two cards use it too. So a link that failed its trial must be destroyed.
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
