// Asio waits for the socket; datagrams then move in batches on its native handle.
#include <linux/sock_diag.h>
#include <spdlog/spdlog.h>

#include <boost/asio/ip/udp.hpp>

#include "adaptd/wire/forgery.hpp"
#include "listener.hpp"
#include "reply_batch.hpp"

namespace adaptd {
namespace {

using asio::ip::udp;

/// How many full batches are taken before the worker's other sockets have their turn.
constexpr int batches_per_turn = 8;

class UdpListener : public Listener, public std::enable_shared_from_this<UdpListener> {
 public:
  UdpListener(Worker& worker, const udp::endpoint& endpoint, const ListenerConfig& config)
      : worker_(worker), socket_(worker.loop), any_address_(endpoint.address().is_unspecified()) {
    // Without SO_REUSEADDR, under which a second daemon would share the port in silence.
    open_for(socket_, endpoint);
    socket_.bind(endpoint);
    port_ = socket_.local_endpoint().port();
    handle_ = socket_.native_handle();
    outbox_.attach(handle_);
    UdpListener::configure(config);
  }

  void start() override { wait(); }
  void close() override { socket_.close(); }
  std::uint16_t port() const override { return port_; }

  void configure(const ListenerConfig& config) override {
    dialect_ = std::make_unique<Dialect>(config);
    reply_port_ = config.reply_port;
    prepare_for_batches(handle_, any_address_, config.raw.has_value());
    if (std::exchange(buffer_mib_, config.receive_buffer_mib) != config.receive_buffer_mib) {
      size_buffers(buffer_mib_ << 20);
    }
  }

  std::uint32_t new_drops() override {
    std::array<std::uint32_t, SK_MEMINFO_VARS> info{};
    socklen_t size = sizeof info;
    if (getsockopt(handle_, SOL_SOCKET, SO_MEMINFO, info.data(), &size) != 0) return 0;
    return info[SK_MEMINFO_DROPS] - std::exchange(drops_, info[SK_MEMINFO_DROPS]);
  }

 private:
  void size_buffers(int bytes) {
    set_option(handle_, SOL_SOCKET, SO_SNDBUF, bytes);
    // With CAP_NET_ADMIN the system's cap does not hold.
    if (set_option(handle_, SOL_SOCKET, SO_RCVBUFFORCE, bytes)) return;
    udp::socket::receive_buffer_size size(bytes);
    socket_.set_option(size);
    socket_.get_option(size);
    if (size.value() >= bytes) return;
    spdlog::warn(fmt::format(
        "UDP port {}: the system caps its receive buffer at {} KiB, so a burst may lose samples. "
        "Raise the cap with: sysctl -w net.core.rmem_max={}",
        port_, size.value() >> 10, bytes));
  }

  void wait() {
    socket_.async_wait(udp::socket::wait_read, [self = shared_from_this()](ErrorCode) {
      if (!self->socket_.is_open()) return;
      self->worker_.guarded([&] { self->take_batches(); });
      self->wait();
    });
  }

  void take_batches() {
    for (int turn = 0; turn < batches_per_turn; ++turn) {
      const std::span<const Datagram> datagrams = batch_.receive(handle_);
      worker_.intake.begin_batch();
      worker_.replies.clear();
      outbox_.clear();
      if (!dialect_->reader) prefetch(datagrams);
      for (const Datagram& datagram : datagrams) take(datagram);
      send_replies();
      if (datagrams.size() < DatagramBatch::capacity) return;
    }
  }

  void prefetch(std::span<const Datagram> datagrams) const {
    static_assert(DatagramBatch::capacity <= RouteCache::prefetch_group);
    std::array<std::string_view, DatagramBatch::capacity> messages;
    std::ranges::transform(datagrams, messages.begin(), &Datagram::bytes);
    worker_.intake.prefetch(std::span(messages).first(datagrams.size()));
  }

  void take(const Datagram& datagram) {
    Intake& intake = worker_.intake;
    const Address peer = Address::of(datagram.sender());
    if (!intake.admits(peer)) return;
    if (is_stun(datagram.bytes)) {
      return intake.reject(Refusal(Reason::forged, {"STUN came to a sample port"}), &peer);
    }
    if (dialect_->reader && datagram.is_reply) {
      return intake.reject(unanswered_answer(), &peer);
    }
    if (dialect_->reader && datagram.bytes.size() != dialect_->reader->size()) {
      return intake.reject_record(datagram.bytes.size(), {*dialect_, &peer, worker_.replies});
    }
    for (std::string_view bytes = datagram.bytes; !bytes.empty();) {
      if (worker_.replies.size() >= Worker::reply_batch) send_replies();
      const std::size_t start = worker_.replies.size();
      const Exchange exchange{*dialect_, &peer, worker_.replies, start + Worker::reply_batch};
      if (dialect_->reader) {
        intake.take_records(bytes, exchange);
      } else {
        intake.take_lines(bytes, exchange);
      }
      queue_replies(datagram, start);
    }
  }

  /// Each record is a datagram, and lines share as few as will hold them.
  void queue_replies(const Datagram& datagram, std::size_t start) {
    while (start < worker_.replies.size()) {
      const std::string_view rest = worker_.replies.view().substr(start);
      std::size_t size = dialect_->writer ? dialect_->writer->size() : rest.size();
      if (size > max_datagram_bytes) {
        size = std::max(rest.rfind('\n', max_datagram_bytes - 1) + 1, rest.find('\n') + 1);
      }
      if (outbox_.full()) send_queued();
      outbox_.queue(datagram, reply_port_, start, size);
      start += size;
    }
  }

  void send_queued() {
    outbox_.send(worker_.replies.view(), [this](std::string_view lost) {
      worker_.intake.count_dropped_replies(dialect_->count_replies(lost));
    });
  }

  void send_replies() {
    send_queued();
    worker_.replies.clear();
  }

  Worker& worker_;
  udp::socket socket_;
  bool any_address_;
  int handle_ = -1;
  std::uint16_t port_ = 0;
  std::unique_ptr<Dialect> dialect_;
  std::optional<std::uint16_t> reply_port_;
  int buffer_mib_ = 0;
  std::uint32_t drops_ = 0;
  DatagramBatch batch_;
  ReplyBatch outbox_;
};

}  // namespace

std::shared_ptr<Listener> listen_udp(Worker& worker, const asio::ip::address& address,
                                     const ListenerConfig& config) {
  return std::make_shared<UdpListener>(worker, udp::endpoint(address, config.port), config);
}

}  // namespace adaptd
