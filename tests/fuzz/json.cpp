// libFuzzer's way into the reading of JSON messages.
#include <cstdlib>

#include "json_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view message(reinterpret_cast<const char*>(data), size);
  if (!adaptd::test::json_gives_one_line_or_none(message)) std::abort();
  return 0;
}
