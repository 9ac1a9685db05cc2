// The floor for any UDP server: it sends back what it gets, in batches.   bench_echo PORT
#include <cstdio>
#include <cstdlib>

#include "loopback.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: bench_echo PORT\n", stderr), 2;
  const int socket = bench::open_socket(SOCK_DGRAM, std::atoi(argv[1]), ::bind);
  std::puts("ready for samples");
  std::fflush(stdout);

  static bench::Datagrams batch;
  for (;;) {
    const int count = batch.receive(socket, MSG_WAITFORONE);
    for (int i = 0; i < count; ++i) batch.parts[i].iov_len = batch.headers[i].msg_len;
    sendmmsg(socket, batch.headers.data(), count, 0);
  }
}
