adaptd_module(estimate PUBLIC adaptd::model PRIVATE Eigen3::Eigen hwy::hwy fmt::fmt Boost::headers)
