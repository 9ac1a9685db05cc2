find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)

if(NOT ADAPTD_DAEMON)
  return()
endif()

find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

find_package(PkgConfig REQUIRED)
# The CMake package of prometheus-cpp demands curl and civetweb, which the core does not need.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

add_library(adaptd_asio INTERFACE)
target_link_libraries(adaptd_asio INTERFACE Boost::headers Threads::Threads)
# Boost 1.74 under C++20 needs <utility> before Asio, and its coroutines break with Clang 14.
target_compile_options(adaptd_asio INTERFACE "SHELL:-include utility")
target_compile_definitions(adaptd_asio INTERFACE
  BOOST_ASIO_DISABLE_CO_AWAIT BOOST_BEAST_USE_STD_STRING_VIEW)
