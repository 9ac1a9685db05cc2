adaptd_module(store COLD PUBLIC adaptd::server PRIVATE SQLite::SQLite3 spdlog::spdlog)
