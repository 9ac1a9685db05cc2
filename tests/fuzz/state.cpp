// libFuzzer's way into the state loader.
#include <cstdlib>

#include "damaged_state.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace adaptd::damaged_state;
  if (size > 0 && try_damage({data, size}) > Verdict::survived) std::abort();
  return 0;
}
