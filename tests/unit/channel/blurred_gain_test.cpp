#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "adaptd/channel/channel.hpp"

using namespace adaptd;

TEST_CASE("with no configuration, a noisy sensor on a slow plant biases neither gain nor times") {
  ChannelSpec spec;
  spec.signals.inputs = {"u"};
  Channel channel(spec);
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.5);
  const double pole = std::exp(-1 / 30.0);
  std::vector<double> u(6000);
  double state = 0;
  for (std::size_t t = 21; t < u.size(); ++t) {
    u[t] = t % 40 != 0 ? u[t - 1] : random() % 2 == 0 ? 1 : -1;
    state = pole * state + 3 * (1 - pole) * u[t - 21];
    channel.step({.output = state + noise(random), .inputs = std::span(&u[t], 1)});
  }
  const Snapshot now = channel.snapshot();
  CHECK(now.gains[0].determined);
  CHECK(now.gains[0].value == doctest::Approx(3).epsilon(0.04));
  const Dynamics found = dynamics(now.process(), 0, now.process_steps);
  CHECK(found.time_constants.at(0) == doctest::Approx(30).epsilon(0.15));
  CHECK(found.dead_time == doctest::Approx(20).epsilon(0.15));
}
