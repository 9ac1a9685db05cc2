adaptd_module(sim PUBLIC adaptd::wire PRIVATE adaptd::config adaptd_asio)
