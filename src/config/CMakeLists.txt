adaptd_module(config COLD PUBLIC adaptd::channel PRIVATE yaml-cpp fmt::fmt)
