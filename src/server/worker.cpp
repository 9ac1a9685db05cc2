#include "worker.hpp"

#include <boost/asio/post.hpp>
#include <future>

namespace adaptd {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds heartbeat_interval(500);
/// A sender that never pauses must not keep the daemon from stopping.
constexpr std::chrono::milliseconds longest_drain(500);

}  // namespace

Worker::Worker(Hub& hub)
    : intake(hub),
      input(max_line_bytes + 2 * read_size),
      replies(3 * reply_batch),
      failures_(hub.log("worker")),
      heartbeat_(Clock::now()) {}

Worker::~Worker() { stop(); }

void Worker::start(int number) {
  beat();
  thread_ = std::thread([this] { serve(); });
  pthread_setname_np(thread(), ("worker-" + std::to_string(number)).c_str());
}

void Worker::stop() {
  if (!thread_.joinable()) return;
  loop.stop();
  thread_.join();
}

void Worker::run(const std::function<void()>& work) {
  if (!thread_.joinable()) return work();
  auto task = std::make_shared<std::packaged_task<void()>>(work);
  std::future<void> done = task->get_future();
  asio::post(loop, [task] { (*task)(); });
  done.get();
}

void Worker::beat() {
  heartbeat_ = Clock::now();
  timer_.expires_after(heartbeat_interval);
  timer_.async_wait([this](ErrorCode) { beat(); });
}

void Worker::serve() {
  while (!loop.stopped()) guarded([&] { loop.run(); });
  loop.restart();
  const auto deadline = Clock::now() + longest_drain;
  guarded([&] {
    while (Clock::now() < deadline && loop.poll_one() > 0) continue;
  });
}

}  // namespace adaptd
