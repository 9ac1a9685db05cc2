#pragma once

#include "adaptd/server/service.hpp"

namespace adaptd {

/// Restores the saved channels, keeps saving those that change, and saves once more at its end.
std::unique_ptr<Service> start_checkpoints(Server& server, const Config& config);

}  // namespace adaptd
