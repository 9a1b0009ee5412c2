#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace shardscope::remote {

/// A blocking TCP socket for IPv4, with Nagle's algorithm off. The functions that make one return null on failure.
class Socket {
 public:
  /// Call this before any other function.
  static bool start_networking();

  /// The host is a numeric address.
  static std::unique_ptr<Socket> listen(const char* host, int port);
  static std::unique_ptr<Socket> connect(const char* host, int port);

  /// Waits until some socket has data, has a client to accept, or has closed. Returns a flag for each socket.
  static std::vector<bool> wait_for_any(const std::vector<const Socket*>& sockets);

  explicit Socket(intptr_t handle) : handle_(handle) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  std::unique_ptr<Socket> accept() const;

  bool send(const void* data, size_t size) const;

  /// Waits for at least one byte. Returns how many it got, or 0 if the connection has ended.
  size_t receive_some(void* data, size_t most) const;

  /// Appends at least one byte to a message of `size` bytes in all. Returns false if the connection has ended.
  bool receive_more(std::string& message, size_t size) const;

 private:
  intptr_t handle_;
};

}  // namespace shardscope::remote
