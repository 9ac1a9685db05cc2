#include "adaptd/http/http_service.hpp"

#include <spdlog/spdlog.h>

#include <mutex>

#include "adaptd/http/access.hpp"
#include "adaptd/http/api.hpp"
#include "adaptd/http/listener.hpp"
#include "adaptd/http/metrics.hpp"
#include "adaptd/http/pages.hpp"

namespace adaptd {
namespace http {
namespace {

constexpr std::chrono::seconds longest_healthy_silence{10};  // workers show life every second

constexpr std::array refusal_reasons{"denied",    "forbidden",   "token",
                                     "malformed", "too_large",   "connections",
                                     "unread",    "descriptors", "failure"};

Response plain(bool good, const char* complaint) {
  return {good ? ok : unavailable, good ? "ok\n" : complaint, "text/plain; charset=utf-8"};
}

class HttpService : public Service, private Handler {
 public:
  HttpService(Server& server, const Config& config)
      : server_(server),
        config_(config),
        access_(config),
        history_(server, history_mib(config)),
        api_(server, history_) {
    for (const char* reason : refusal_reasons) refusals(reason);
    listen();
  }

  void ready() override { ready_ = true; }
  void stopping() override { ready_ = false; }

  void reloaded(const Config& config) override {
    const Config previous = config_;
    const Access previous_access = access_;
    try {
      apply(config, Access(config));
    } catch (const std::exception& error) {
      spdlog::error("HTTP keeps its previous settings: {}", error.what());
      try {
        apply(previous, previous_access);
      } catch (const std::exception& lost) {
        spdlog::error("HTTP is off until the next reload: {}", lost.what());
      }
    }
  }

 private:
  static int history_mib(const Config& config) {
    return config.http.port == 0 ? 0 : config.http.history_mib;
  }

  void apply(const Config& config, const Access& access) {
    // First, so that the rules for loopback never hold on another address.
    if (config.network.bind != config_.network.bind || config.http.port != config_.http.port) {
      listener_.reset();
    }
    {
      const std::lock_guard lock(mutex_);
      config_ = config;
      access_ = access;
      history_.resize(history_mib(config));
    }
    if (!listener_) listen();
  }

  void listen() {
    const std::string& bind = config_.network.bind;
    if (config_.http.port == 0) return;
    listener_.emplace(bind, config_.http.port, static_cast<Handler&>(*this));
    spdlog::info("dashboard, API and metrics at http://{}:{}/",
                 bind.find(':') == std::string::npos ? bind : '[' + bind + ']', config_.http.port);
    if (!access_.permits_changes()) {
      spdlog::warn("HTTP is read-only: beyond loopback, commands need http.token_file");
    }
  }

  Instrument& refusals(const std::string& reason) {
    return server_.instruments().counter("adaptd_http_refused_total",
                                         "HTTP requests refused and connections cut off.",
                                         {{"reason", reason}});
  }

  bool admits(const Address& peer) override { return server_.allows(peer); }
  void refused(const std::string& reason) override { refusals(reason).add(); }

  void tick() override {
    const std::lock_guard lock(mutex_);
    history_.tick();
  }

  Response respond(const Request& request) override {
    try {
      const std::lock_guard lock(mutex_);
      return route(request);
    } catch (const Error& error) {
      if (error.code() == unauthorized || error.code() == forbidden) {
        refused(error.code() == unauthorized ? "token" : "forbidden");
        server_.log("http").warn(
            {"HTTP request from ", request.peer.text().data(), " refused: ", error.what()});
      }
      return error_response(error.code(), error.what());
    } catch (const std::exception& error) {
      refused("failure");
      server_.log("http").warn({"HTTP request failed: ", error.what()});
      return error_response(internal_error, error.what());
    }
  }

  Response route(const Request& request) {
    // A reload may have narrowed `allow` since the connection was made.
    if (!admits(request.peer)) throw Error(forbidden, "this address is not in allow");
    const std::string_view path = request.path();
    const bool reads = request.method == "GET";
    if (std::optional<Response> response = public_page(path)) {
      return reads ? std::move(*response) : wrong_method("GET");
    }
    access_.check(request);
    if (path.starts_with(channel_root))
      return api_.channel(request, path.substr(channel_root.size()));
    if (path != "/metrics" && path != "/api/v1/status" && path != "/api/v1/channels") {
      throw Error(not_found, "there is nothing here; /api/v1/openapi.yaml describes the API");
    }
    if (!reads) return wrong_method("GET");
    if (path == "/api/v1/status") return api_.status(config_);
    if (path == "/api/v1/channels") return api_.list(request);
    return {ok, scrape(server_, config_.http.max_channel_series),
            "text/plain; version=0.0.4; charset=utf-8"};
  }

  /// What tells nothing of the plant.
  std::optional<Response> public_page(std::string_view path) const {
    if (path == "/healthz") {
      return plain(!ready_ || server_.longest_silence() < longest_healthy_silence,
                   "a worker is stuck\n");
    }
    if (path == "/readyz") return plain(ready_, "not taking samples\n");
    return embedded_page(path);
  }

  Server& server_;
  std::atomic<bool> ready_ = false;
  std::mutex mutex_;  ///< between the listener's thread and reloads
  Config config_;
  Access access_;
  HistoryPool history_;
  Api api_;
  std::optional<Listener> listener_;  ///< last, so that its thread ends first
};

}  // namespace
}  // namespace http

std::unique_ptr<Service> start_http(Server& server, const Config& config) {
  return std::make_unique<http::HttpService>(server, config);
}

}  // namespace adaptd
