#include <doctest/doctest.h>

#include "../../fuzz/sample_properties.hpp"

using namespace adaptd;

TEST_CASE("whatever samples and commands come, a channel keeps its limits and can be restored") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    std::array<std::uint8_t, 37> input;
    for (std::uint8_t& byte : input) byte = static_cast<std::uint8_t>(random());
    INFO("seed ", seed);
    std::string_view broken;
    CHECK_NOTHROW(broken = test::try_samples(input));
    CHECK(std::string(broken) == "");
  }
}
