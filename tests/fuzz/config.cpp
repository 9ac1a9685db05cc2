// libFuzzer's way into the configuration.
#include <cstdlib>

#include "config_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace adaptd::test;
  const ConfigVerdict verdict = try_config({reinterpret_cast<const char*>(data), size});
  if (verdict == ConfigVerdict::refused_without_place) std::abort();
  return 0;
}
