adaptd_module(wire PUBLIC adaptd::channel fmt::fmt PRIVATE Boost::headers)
