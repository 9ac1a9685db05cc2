adaptd_module(http COLD PUBLIC adaptd::server adaptd::report
  PRIVATE adaptd_asio PkgConfig::prometheus spdlog::spdlog)
