#include "adaptd/publish/publisher.hpp"

std::unique_ptr<adaptd::Service> adaptd::start_publisher(Server&, const Config&) { return nullptr; }
