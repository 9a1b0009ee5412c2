#include "remote/gate.h"

#include <vector>

#include "remote/handshake.h"

namespace shardscope::remote {
namespace {

/// Beyond this number the oldest client is dropped, so that strangers cannot use up the process's file descriptors.
constexpr size_t kMostPendingClients = 64;

}  // namespace

std::unique_ptr<Socket> Gate::admit() {
  for (;;) {
    std::vector<const Socket*> sockets;
    for (const Client& client : clients_) sockets.push_back(client.socket.get());
    sockets.push_back(listener_.get());
    const std::vector<bool> has_news = Socket::wait_for_any(sockets);

    size_t index = 0;
    for (auto client = clients_.begin(); client != clients_.end(); ++index) {
      const Handshake handshake = has_news[index] ? advance_handshake(*client) : Handshake::kUnproved;
      std::unique_ptr<Socket> admitted = handshake == Handshake::kAdmitted ? std::move(client->socket) : nullptr;
      client = handshake == Handshake::kUnproved ? std::next(client) : clients_.erase(client);
      if (admitted) return admitted;
    }
    if (!has_news.back()) continue;
    if (std::unique_ptr<Socket> socket = listener_->accept()) clients_.push_back({std::move(socket)});
    if (clients_.size() > kMostPendingClients) clients_.pop_front();
  }
}

Gate::Handshake Gate::advance_handshake(Client& client) const {
  const bool has_knocked = !client.challenge.empty();
  const size_t due = has_knocked ? kProofSize : kKnockSize;
  if (!client.socket->receive_more(client.received, due)) return Handshake::kRefused;
  if (client.received.size() < due) return Handshake::kUnproved;
  if (has_knocked)
    return is_proof(client.received, client.challenge, key_) ? Handshake::kAdmitted : Handshake::kRefused;

  client.received.clear();
  client.challenge = make_challenge(key_);
  const bool is_sent = client.socket->send(client.challenge.data(), client.challenge.size());
  return is_sent ? Handshake::kUnproved : Handshake::kRefused;
}

}  // namespace shardscope::remote
