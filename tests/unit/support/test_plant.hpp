// A second-order plant with known coefficients, and a channel to match:
//
//   y[t] = 1.2 y[t-1] - 0.45 y[t-2] + gain (0.5 u[t-1] + 0.25 u[t-2]) + load + e[t]
#pragma once

#include <array>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "adaptd/channel/channel.hpp"

namespace adaptd::test {

struct Reading {
  double u = 0;
  double y = 0;
  double clean = 0;  ///< y without this sample's noise

  Sample sample() const { return {.output = y, .inputs = {&u, 1}}; }
};

class TestPlant {
 public:
  static constexpr std::array truth{0.0, 1.2, -0.45, 0.5, 0.25};

  explicit TestPlant(unsigned seed = 1) : random_(seed) {}

  Reading step(double u) {
    const double clean =
        1.2 * last_.y - 0.45 * before_.y + gain * (0.5 * last_.u + 0.25 * before_.u) + load;
    before_ = last_;
    return last_ = {u, noise > 0 ? clean + noise * normal() : clean, clean};
  }

  /// With a random two-level input that is held for five samples.
  Reading step() {
    if (count_++ % 5 == 0) level_ = random_() % 2 == 0 ? -1 : 1;
    return step(amplitude * level_);
  }

  std::vector<Reading> record(int samples) {
    std::vector<Reading> readings(samples);
    for (Reading& reading : readings) reading = step();
    return readings;
  }

  double normal() { return normal_(random_); }
  bool chance(double probability) { return std::bernoulli_distribution(probability)(random_); }

  double gain = 1;
  double load = 0;
  double noise = 0.05;
  double amplitude = 1;

 private:
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  Reading last_;
  Reading before_;
  double level_ = 1;
  long count_ = 0;
};

inline ChannelSpec matching_spec(const EstimatorSpec& estimator = {}) {
  ChannelSpec spec;
  spec.signals = {"y", {"u"}};
  spec.model.na = 2;
  spec.estimator = estimator;
  return spec;
}

inline EstimatorSpec method(const std::string& name, std::optional<double> lambda = {}) {
  EstimatorSpec spec;
  spec.method = name;
  spec.lambda = lambda;
  return spec;
}

inline const std::array gaussian_methods{"auto", "exponential", "alternative", "partial", "kalman"};

inline std::vector<ChannelSpec> gaussian_specs() {
  std::vector<ChannelSpec> specs;
  specs.reserve(gaussian_methods.size());
  for (const char* name : gaussian_methods) specs.push_back(matching_spec(method(name)));
  return specs;
}

inline std::vector<double> coefficients(const Channel& channel) {
  std::vector<double> theta(channel.structure().size());
  channel.coefficients(theta);
  return theta;
}

}  // namespace adaptd::test
