#include "adaptd/cli/supervision.hpp"

std::unique_ptr<adaptd::Service> adaptd::start_supervision(Server&, const Config&) {
  return nullptr;
}
