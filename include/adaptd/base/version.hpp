#pragma once

#include <string_view>

namespace adaptd {

std::string_view version();

}  // namespace adaptd
