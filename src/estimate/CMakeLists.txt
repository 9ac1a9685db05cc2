adaptd_module(estimate PUBLIC adaptd::model Boost::headers PRIVATE Eigen3::Eigen hwy::hwy fmt::fmt)
# Highway includes kernel.cpp again for each target.
target_include_directories(adaptd_estimate PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# Pairing its scalar stores would make each pivot wait for the next.
set_source_files_properties(kernel.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
