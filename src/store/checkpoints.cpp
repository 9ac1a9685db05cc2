#include "adaptd/store/checkpoints.hpp"

std::unique_ptr<adaptd::Service> adaptd::start_checkpoints(Server&, const Config&) {
  return nullptr;
}
