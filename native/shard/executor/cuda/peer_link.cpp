#include "shard/executor/cuda/peer_link.h"

#include <map>
#include <mutex>

namespace shardscope::shard::cuda {
namespace {

struct Holders {
  int count = 0;
  bool was_on = false;  ///< Someone else enabled peer access, so we leave it on.
};

std::mutex mutex;
std::map<std::pair<Context, Context>, Holders> links;

}  // namespace

PeerLink::PeerLink(const Driver& driver, Context from, Context to) : driver_(driver), ends_(from, to) {
  const std::lock_guard lock(mutex);
  Holders& holders = links[ends_];
  if (holders.count == 0) {
    driver.set_context(from);
    const int status = driver.enable_peer.status(to, 0);
    holders.was_on = status == kPeerAlreadyEnabled;
    if (!holders.was_on) driver.enable_peer.check(status);
  }
  ++holders.count;
}

PeerLink::~PeerLink() {
  const std::lock_guard lock(mutex);
  Holders& holders = links[ends_];
  if (--holders.count > 0 || holders.was_on) return;
  driver_.set_context.status(ends_.first);
  driver_.disable_peer.status(ends_.second);
}

}  // namespace shardscope::shard::cuda
