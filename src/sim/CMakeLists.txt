adaptd_module(sim PUBLIC adaptd::wire PRIVATE adaptd_asio)
