// Learns y[t] = 0.9 y[t-1] + 0.5 u[t-2] + 1 + noise, told nothing but the signals' names.
#include <adaptd/channel/channel.hpp>
#include <array>
#include <iostream>
#include <random>

int main() {
  adaptd::ChannelSpec spec;
  spec.signals = {.output = "y", .inputs = {"u"}};
  adaptd::Channel channel(spec);

  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::array<double, 3> u{};  // u[t], u[t-1], u[t-2]
  double y = 10;
  for (int t = 0; t < 5000; ++t) {
    u = {normal(random), u[0], u[1]};
    y = 0.9 * y + 0.5 * u[2] + 1 + 0.02 * normal(random);
    channel.step({.output = y, .inputs = std::span(u).first(1)});
  }

  const auto names = adaptd::coefficient_names(channel.structure(), spec.signals);
  std::vector<double> theta(names.size());
  channel.coefficients(theta);
  for (std::size_t i = 0; i < names.size(); ++i) std::cout << names[i] << ' ' << theta[i] << '\n';
  std::cout << "next " << channel.last().next << '\n';
}
