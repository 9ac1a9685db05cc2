// Sockets for the load generator and the echo server. They reach only 127.0.0.1.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace bench {

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::perror(what);
  std::exit(1);
}

/// `attach` is `bind` or `connect`.
inline int open_socket(int type, int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int handle = socket(AF_INET, type, 0);
  const int buffer = 4 << 20;
  if (type == SOCK_DGRAM) setsockopt(handle, SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  require(attach(handle, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "socket");
  return handle;
}

struct Datagrams {
  static constexpr int capacity = 32;

  int receive(int socket, int flags) {
    for (int i = 0; i < used; ++i) {
      parts[i] = {bytes[i].data(), bytes[i].size()};
      headers[i].msg_hdr = {&senders[i], sizeof senders[i], &parts[i], 1, nullptr, 0, 0};
    }
    return used = std::max(0, recvmmsg(socket, headers.data(), capacity, flags, nullptr));
  }

  int used = capacity;
  std::array<std::array<char, 2000>, capacity> bytes;
  std::array<sockaddr_in, capacity> senders;
  std::array<iovec, capacity> parts;
  std::array<mmsghdr, capacity> headers;
};

}  // namespace bench
