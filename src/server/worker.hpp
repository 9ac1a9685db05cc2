// A thread with an event loop and an intake of its own.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <thread>

#include "intake.hpp"

namespace adaptd {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

class Worker {
 public:
  /// Replies are sent when this many bytes of them have gathered, if not before.
  static constexpr std::size_t reply_batch = 64 << 10;
  /// The most that one connection may bring before the worker's other sockets have their turn.
  static constexpr std::size_t read_size = 32 << 10;

  explicit Worker(Hub& hub);
  ~Worker();

  void start(int number);
  /// The thread takes what has already arrived, and ends.
  void stop();

  /// Runs `work` on the worker's thread, or here while it has none, and waits for it.
  void run(const std::function<void()>& work);

  /// Runs `work`, and survives it running out of memory.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const std::exception& error) {
      failures_.warn({"a worker dropped what it was doing: ", error.what()});
    }
  }

  std::chrono::steady_clock::time_point last_heartbeat() const { return heartbeat_; }
  std::thread::native_handle_type thread() { return thread_.native_handle(); }

  // For handlers, which leave nothing in the buffers when they return.
  Intake intake;
  std::vector<char> input;
  OutputBuffer replies;
  asio::io_context loop{1};

 private:
  void beat();
  void serve();

  LimitedLog& failures_;
  asio::steady_timer timer_{loop};
  std::atomic<std::chrono::steady_clock::time_point> heartbeat_;
  std::thread thread_;
};

}  // namespace adaptd
