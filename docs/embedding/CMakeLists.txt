cmake_minimum_required(VERSION 3.25)
project(identify_plant CXX)

set(ADAPTD_GIT "" CACHE STRING "A git URL of adaptd; empty uses the installed library")
set(ADAPTD_TAG main CACHE STRING "The branch, tag or commit to fetch")

if(ADAPTD_GIT)
  include(FetchContent)
  FetchContent_Declare(adaptd GIT_REPOSITORY ${ADAPTD_GIT} GIT_TAG ${ADAPTD_TAG})
  FetchContent_MakeAvailable(adaptd)
else()
  find_package(adaptd 0.1 REQUIRED)
endif()

add_executable(identify_plant identify_plant.cpp)
target_link_libraries(identify_plant PRIVATE adaptd::adaptd)
