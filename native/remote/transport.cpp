// Replaces the transport.cpp of ggml's RPC backend. A client first proves the worker's key (handshake.h), and then
// speaks ggml's protocol. Each message leaves in one packet instead of three. A client's graphs stay on the worker
// (kept_graphs.h).

#include "ggml-rpc/transport.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <vector>

#include "remote/gate.h"
#include "remote/handshake.h"
#include "remote/kept_graphs.h"
#include "remote/keys.h"
#include "remote/socket.h"

using shardscope::remote::Gate;
using shardscope::remote::KeptGraphs;
using shardscope::remote::Socket;

namespace {

/// Copying more than this costs more than the system call that it saves.
constexpr size_t kBufferSize = size_t{64} << 10;

/// A client may ask workers to connect to each other for an all-reduce. A worker would then listen on every interface
/// without a key. So a serving process opens no second port and no outgoing connection.
std::atomic<bool> is_serving{false};

std::string key_at(const char* host, int port) {
  return shardscope::remote::key_of(std::string(host) + ":" + std::to_string(port));
}

}  // namespace

struct socket_t::impl {
  static socket_ptr wrap(std::unique_ptr<Socket> socket, std::optional<KeptGraphs> graphs = std::nullopt) {
    if (!socket) return nullptr;
    return socket_ptr(new socket_t(std::unique_ptr<impl>(new impl{std::move(socket), std::move(graphs)})));
  }

  std::unique_ptr<Socket> socket;
  std::optional<KeptGraphs> graphs;  ///< Only a client has them.
  std::optional<Gate> gate;          ///< A server has this instead of a socket.
  KeptGraphs::Message outgoing;
  std::vector<uint8_t> incoming = std::vector<uint8_t>(kBufferSize);
  size_t incoming_begin = 0;
  size_t incoming_end = 0;
};

socket_t::socket_t(std::unique_ptr<impl> p) : pimpl(std::move(p)) {}

socket_t::~socket_t() = default;

socket_ptr socket_t::create_server(const char* host, int port) {
  const std::string key = key_at(host, port);
  std::unique_ptr<Socket> listener = is_serving || key.empty() ? nullptr : Socket::listen(host, port);
  if (!listener) return nullptr;
  is_serving = true;
  auto server = std::make_unique<impl>();
  server->gate.emplace(std::move(listener), key);
  return socket_ptr(new socket_t(std::move(server)));
}

socket_ptr socket_t::connect(const char* host, int port) {
  const std::string key = key_at(host, port);
  std::unique_ptr<Socket> worker = is_serving ? nullptr : Socket::connect(host, port);
  const bool is_let_in = worker && (key.empty() || shardscope::remote::prove_key(*worker, key));
  return is_let_in ? impl::wrap(std::move(worker), KeptGraphs()) : nullptr;
}

socket_ptr socket_t::accept() {
  return pimpl->gate ? impl::wrap(pimpl->gate->admit()) : nullptr;
}

bool socket_t::send_data(const void* data, size_t size) {
  KeptGraphs::Message& outgoing = pimpl->outgoing;
  const bool is_graph = pimpl->graphs && !outgoing.empty() && KeptGraphs::concerns(outgoing.front());
  if (size > kBufferSize && !is_graph) return flush() && pimpl->socket->send(data, size);
  outgoing.insert(outgoing.end(), static_cast<const uint8_t*>(data), static_cast<const uint8_t*>(data) + size);
  return true;
}

bool socket_t::flush() {
  if (pimpl->outgoing.empty()) return true;
  const KeptGraphs::Message& message = pimpl->graphs ? pimpl->graphs->pass(pimpl->outgoing) : pimpl->outgoing;
  const bool is_sent = pimpl->socket->send(message.data(), message.size());
  pimpl->outgoing.clear();
  return is_sent;
}

bool socket_t::recv_data(void* data, size_t size) {
  impl& self = *pimpl;
  for (auto* next = static_cast<uint8_t*>(data); size > 0;) {
    if (self.incoming_begin == self.incoming_end && size < kBufferSize) {
      self.incoming_begin = 0;
      self.incoming_end = self.socket->receive_some(self.incoming.data(), kBufferSize);
      if (self.incoming_end == 0) return false;
    }
    size_t got = std::min(size, self.incoming_end - self.incoming_begin);
    std::memcpy(next, self.incoming.data() + self.incoming_begin, got);
    self.incoming_begin += got;
    if (got == 0) got = self.socket->receive_some(next, size);
    if (got == 0) return false;
    next += got;
    size -= got;
  }
  return true;
}

// There is nothing to upgrade a connection to.

void socket_t::get_caps(uint8_t* local_caps) {
  std::memset(local_caps, 0, RPC_CONN_CAPS_SIZE);
}

void socket_t::update_caps(const uint8_t* /*remote_caps*/) {}

const char* socket_t::transport_name() const {
  return "TCP";
}

bool rpc_transport_init() {
  static const bool has_started = Socket::start_networking();
  return has_started;
}

void rpc_transport_shutdown() {}
