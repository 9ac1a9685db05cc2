#include "../../fuzz/damaged_state.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace adaptd::damaged_state {
namespace {

TEST_CASE("damaged state is refused without effect, or steps on within its limits") {
  constexpr int trials = 4000;
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<std::uint8_t> input(1 + 5 * (1 + trial % 4));
    std::ranges::generate(input, std::ref(random));
    CAPTURE(trial);
    const Verdict verdict = try_damage(input);
    REQUIRE(verdict <= Verdict::survived);
    if (verdict == Verdict::refused) ++refused;
  }
  CHECK(refused > trials / 10);
  CHECK(refused < trials * 9 / 10);
}

}  // namespace
}  // namespace adaptd::damaged_state
