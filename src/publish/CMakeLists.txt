adaptd_module(publish COLD PUBLIC adaptd::server
  PRIVATE adaptd_asio PkgConfig::mosquitto nlohmann_json::nlohmann_json spdlog::spdlog)
