#include "adaptd/http/http_service.hpp"

std::unique_ptr<adaptd::Service> adaptd::start_http(Server&, const Config&) { return nullptr; }
