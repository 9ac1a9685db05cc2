# What find_package(adaptd) reads. It defines adaptd::adaptd.
include(CMakeFindDependencyMacro)
find_dependency(Eigen3 NO_MODULE)
find_dependency(hwy)
find_dependency(fmt)
find_dependency(Boost CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/adaptdTargets.cmake)
