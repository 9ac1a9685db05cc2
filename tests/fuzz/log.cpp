// libFuzzer's way into the log reader. The first byte chooses the options.
#include <cstdlib>

#include "log_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace adaptd::test;
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  if (try_log(text, data[0]) == LogVerdict::broken) std::abort();
  return 0;
}
