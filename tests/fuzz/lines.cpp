// libFuzzer's way into the line parser and all that follows it.
#include <cstdio>
#include <cstdlib>

#include "line_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view broken =
      adaptd::test::broken_property({reinterpret_cast<const char*>(data), size});
  if (broken.empty()) return 0;
  std::fprintf(stderr, "%s\n", broken.data());
  std::abort();
}
