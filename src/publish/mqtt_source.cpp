#include "adaptd/publish/mqtt_source.hpp"

std::unique_ptr<adaptd::Service> adaptd::start_mqtt_source(Server&, const Config&) {
  return nullptr;
}
