#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace shardscope::remote {

/// A blocking TCP socket for IPv4, which sends at once what it is given. What makes one returns null if it fails.
class Socket {
 public:
  /// Call it before any other.
  static bool start_networking();

  /// The host is an address in numbers.
  static std::unique_ptr<Socket> listen(const char* host, int port);
  static std::unique_ptr<Socket> connect(const char* host, int port);

  /// Tells of each whether it has bytes, a client to accept, or has ended.
  static std::vector<bool> wait_for_any(const std::vector<const Socket*>& sockets);

  explicit Socket(intptr_t handle) : handle_(handle) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  std::unique_ptr<Socket> accept() const;

  bool send(const void* data, size_t size) const;

  /// Waits for at least one byte. Returns how many it got, or 0 if the connection has ended.
  size_t receive_some(void* data, size_t most) const;

  /// The same, onto the end of a message that will have `size` bytes. False if the connection has ended.
  bool receive_more(std::string& message, size_t size) const;

 private:
  intptr_t handle_;
};

}  // namespace shardscope::remote
