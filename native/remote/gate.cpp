#include "remote/gate.h"

#include <vector>

#include "remote/handshake.h"

namespace shardscope::remote {
namespace {

/// Beyond this the oldest is dropped, so that strangers cannot use up the process's descriptors.
constexpr size_t kMostVisitors = 64;

}  // namespace

std::unique_ptr<Socket> Gate::admit() {
  for (;;) {
    std::vector<const Socket*> sockets;
    for (const Visitor& visitor : visitors_) sockets.push_back(visitor.socket.get());
    sockets.push_back(listener_.get());
    const std::vector<bool> has_news = Socket::wait_for_any(sockets);

    size_t index = 0;
    for (auto visitor = visitors_.begin(); visitor != visitors_.end(); ++index) {
      const Standing standing = has_news[index] ? hear(*visitor) : Standing::kUnproved;
      std::unique_ptr<Socket> admitted = standing == Standing::kAdmitted ? std::move(visitor->socket) : nullptr;
      visitor = standing == Standing::kUnproved ? std::next(visitor) : visitors_.erase(visitor);
      if (admitted) return admitted;
    }
    if (!has_news.back()) continue;
    if (std::unique_ptr<Socket> socket = listener_->accept()) visitors_.push_back({std::move(socket)});
    if (visitors_.size() > kMostVisitors) visitors_.pop_front();
  }
}

Gate::Standing Gate::hear(Visitor& visitor) const {
  const bool has_knocked = !visitor.challenge.empty();
  const size_t due = has_knocked ? kProofSize : kKnockSize;
  if (!visitor.socket->receive_more(visitor.received, due)) return Standing::kRefused;
  if (visitor.received.size() < due) return Standing::kUnproved;
  if (has_knocked)
    return is_proof(visitor.received, visitor.challenge, key_) ? Standing::kAdmitted : Standing::kRefused;

  visitor.received.clear();
  visitor.challenge = make_challenge(key_);
  const bool is_sent = visitor.socket->send(visitor.challenge.data(), visitor.challenge.size());
  return is_sent ? Standing::kUnproved : Standing::kRefused;
}

}  // namespace shardscope::remote
