adaptd_module(estimate PUBLIC adaptd::model PRIVATE Eigen3::Eigen hwy::hwy fmt::fmt Boost::headers)
# Highway includes kernel.cpp again for each target.
target_include_directories(adaptd_estimate PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
