#pragma once

#include <sys/socket.h>

namespace adaptd {

/// For the options that Asio does not name. Returns whether the system took it.
inline bool set_option(int socket, int level, int option, int value) {
  return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

}  // namespace adaptd
