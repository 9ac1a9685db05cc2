adaptd_module(control PUBLIC adaptd::estimate PRIVATE Eigen3::Eigen fmt::fmt)
