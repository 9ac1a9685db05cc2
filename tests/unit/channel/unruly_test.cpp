#include <doctest/doctest.h>

#include <numeric>

#include "../../fuzz/sample_properties.hpp"

using namespace adaptd;

TEST_CASE("whatever samples and commands come, a channel keeps its limits and can be restored") {
  std::vector<unsigned> seeds(400);
  std::iota(seeds.begin(), seeds.end(), 0);
  seeds.push_back(25'954);  // a repeated row frees a column of `uniform`
  for (const unsigned seed : seeds) {
    std::mt19937 random(seed);
    std::array<std::uint8_t, 91> input;
    for (std::uint8_t& byte : input) byte = static_cast<std::uint8_t>(random());
    INFO("seed ", seed);
    std::string_view broken;
    CHECK_NOTHROW(broken = test::try_samples(input));
    CHECK(std::string(broken) == "");
  }
}
