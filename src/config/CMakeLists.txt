adaptd_module(config COLD PUBLIC adaptd::wire PRIVATE yaml-cpp fmt::fmt)
