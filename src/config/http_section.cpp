#include <climits>

#include "sections.hpp"

namespace adaptd::config {

std::vector<Key> http_keys(HttpConfig& http) {
  constexpr int max_history_mib = 65'536;
  return {{"http", [&](const Setting& setting) {
             setting.read({{"port", into(http.port, 0, UINT16_MAX)},
                           {"token_file", into(http.token_file)},
                           {"max_channel_series", into(http.max_channel_series, 0, INT_MAX)},
                           {"history_mib", into(http.history_mib, 0, max_history_mib)}});
           }}};
}

}  // namespace adaptd::config
