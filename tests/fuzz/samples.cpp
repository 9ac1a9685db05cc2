// libFuzzer's way into a running channel.
#include <cstdio>
#include <cstdlib>

#include "sample_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view broken = adaptd::test::try_samples({data, size});
  if (broken.empty()) return 0;
  std::fprintf(stderr, "%s\n", broken.data());
  std::abort();
}
