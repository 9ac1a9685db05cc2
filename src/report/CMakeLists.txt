adaptd_module(report COLD PUBLIC adaptd::channel nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
