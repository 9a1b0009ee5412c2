#include "remote/socket.h"

#include <algorithm>
#include <cerrno>
#include <string>

#ifdef _WIN32
#define NOMINMAX
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

namespace shardscope::remote {
namespace {

#ifdef _WIN32
using Handle = SOCKET;
#else
using Handle = int;
#endif

constexpr intptr_t kNoSocket = -1;

/// Windows counts bytes in an `int`.
constexpr size_t kMostAtOnce = size_t{1} << 30;

using Address = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Address resolve(const char* host, int port) {
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host, std::to_string(port).c_str(), &wanted, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

void turn_on(intptr_t handle, int level, int option) {
  const int on = 1;
  setsockopt(Handle(handle), level, option, reinterpret_cast<const char*>(&on), sizeof on);
}

std::unique_ptr<Socket> adopt(intptr_t handle) {
  if (handle == kNoSocket) return nullptr;
  turn_on(handle, IPPROTO_TCP, TCP_NODELAY);
  return std::make_unique<Socket>(handle);
}

/// Repeats a call that a signal has interrupted.
template <typename Call>
intptr_t uninterrupted(const Call& call) {
  for (;;) {
    errno = 0;
    const auto result = intptr_t(call());
    if (result >= 0 || errno != EINTR) return result;
  }
}

}  // namespace

bool Socket::start_networking() {
#ifdef _WIN32
  WSADATA data;
  return WSAStartup(MAKEWORD(2, 2), &data) == 0;
#else
  return true;
#endif
}

std::unique_ptr<Socket> Socket::listen(const char* host, int port) {
  const Address address = resolve(host, port);
  std::unique_ptr<Socket> made = adopt(intptr_t(socket(AF_INET, SOCK_STREAM, 0)));
  if (!address || !made) return nullptr;
  // A worker that has crashed starts again on its port.
  turn_on(made->handle_, SOL_SOCKET, SO_REUSEADDR);
  const auto handle = Handle(made->handle_);
  const bool listens = bind(handle, address->ai_addr, socklen_t(address->ai_addrlen)) == 0 && ::listen(handle, 1) == 0;
  return listens ? std::move(made) : nullptr;
}

std::unique_ptr<Socket> Socket::connect(const char* host, int port) {
  const Address address = resolve(host, port);
  std::unique_ptr<Socket> made = adopt(intptr_t(socket(AF_INET, SOCK_STREAM, 0)));
  if (!address || !made) return nullptr;
  const bool is_connected = ::connect(Handle(made->handle_), address->ai_addr, socklen_t(address->ai_addrlen)) == 0;
  return is_connected ? std::move(made) : nullptr;
}

Socket::~Socket() {
#ifdef _WIN32
  closesocket(Handle(handle_));
#else
  close(Handle(handle_));
#endif
}

std::unique_ptr<Socket> Socket::accept() const {
  return adopt(uninterrupted([&] { return ::accept(Handle(handle_), nullptr, nullptr); }));
}

bool Socket::send(const void* data, size_t size) const {
  for (const auto* next = static_cast<const char*>(data); size > 0;) {
    const intptr_t sent =
        uninterrupted([&] { return ::send(Handle(handle_), next, int(std::min(size, kMostAtOnce)), 0); });
    if (sent <= 0) return false;
    next += sent;
    size -= size_t(sent);
  }
  return true;
}

size_t Socket::receive_some(void* data, size_t most) const {
  const auto receive = [&] {
    return recv(Handle(handle_), static_cast<char*>(data), int(std::min(most, kMostAtOnce)), 0);
  };
  return size_t(std::max<intptr_t>(0, uninterrupted(receive)));
}

}  // namespace shardscope::remote
