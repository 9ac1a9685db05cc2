#pragma once

#include "adaptd/server/service.hpp"

namespace adaptd {

/// Tells systemd of readiness and reloads, feeds its watchdog, and applies `realtime`.
std::unique_ptr<Service> start_supervision(Server& server, const Config& config);

}  // namespace adaptd
