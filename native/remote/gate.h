#pragma once

#include <list>
#include <memory>
#include <string>

#include "remote/socket.h"

namespace shardscope::remote {

/// A worker's only port. ggml's server reads nothing from a client that has not proved the key (handshake.h).
class Gate {
 public:
  Gate(std::unique_ptr<Socket> listener, std::string key) : listener_(std::move(listener)), key_(std::move(key)) {}

  /// Waits for a client that has the key. A client that stalls in its handshake does not block the others.
  std::unique_ptr<Socket> admit();

 private:
  struct Client {
    std::unique_ptr<Socket> socket;
    std::string challenge;  ///< Empty until the client has knocked.
    std::string received;   ///< The bytes so far of the knock, or later of the proof.
  };

  enum class Handshake { kUnproved, kAdmitted, kRefused };

  Handshake advance_handshake(Client& client) const;

  std::unique_ptr<Socket> listener_;
  std::string key_;
  std::list<Client> clients_;  ///< The oldest first.
};

}  // namespace shardscope::remote
