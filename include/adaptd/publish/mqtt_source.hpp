#pragma once

#include "adaptd/server/service.hpp"

namespace adaptd {

/// Takes samples from an MQTT broker.
std::unique_ptr<Service> start_mqtt_source(Server& server, const Config& config);

}  // namespace adaptd
