adaptd_module(channel PUBLIC adaptd::control adaptd::estimate PRIVATE fmt::fmt)
