adaptd_module(server PUBLIC adaptd::wire adaptd::config PRIVATE adaptd_asio spdlog::spdlog)
