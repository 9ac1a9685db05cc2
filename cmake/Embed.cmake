# adaptd_embed(TARGET FUNCTION files...)
# Builds text files into TARGET, behind `std::string_view adaptd::FUNCTION(std::string_view name)`.
# It takes a file's name without its folder, and returns an empty view for any other name.
function(adaptd_embed target function)
  # String literals compile at once, where arrays of numbers take seconds.
  set(cases "")
  foreach(path ${ARGN})
    cmake_path(ABSOLUTE_PATH path)
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND cases "  if (name == \"${name}\") return R\"embedded(${text})embedded\"sv;\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace adaptd {
std::string_view @function@(std::string_view name) {
  using namespace std::literals;
@cases@  return {};
}
}
]])
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${source})
endfunction()
