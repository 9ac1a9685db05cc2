// What every Gaussian method must survive: long quiet, odd units and degenerate data.
#include <doctest/doctest.h>

#include <cstdlib>

#include "support/allocations.hpp"
#include "support/test_plant.hpp"

using namespace adaptd;
using namespace adaptd::test;

namespace {

/// Each method on the plant's own structure, and the default with no configuration.
std::vector<ChannelSpec> specs() {
  std::vector<ChannelSpec> all = gaussian_specs();
  all.push_back(matching_spec(method("exponential", 0.95)));
  all.push_back(matching_spec());
  all.back().model = {};
  return all;
}

std::string title(const ChannelSpec& spec) {
  return spec.estimator.method + (spec.estimator.lambda ? " 0.95" : "") +
         (spec.model.automatic() ? " with model auto" : "");
}

struct Errors {
  double worst = 0;
  double rms = 0;  ///< beyond the noise
};

Errors excite(Channel& channel, TestPlant& plant, int samples) {
  Errors errors;
  for (int t = 0; t < samples; ++t) {
    const Reading reading = plant.step();
    const double pred = channel.step(reading.sample()).pred;
    if (!(std::abs(pred - reading.y) <= errors.worst)) errors.worst = std::abs(pred - reading.y);
    errors.rms += (pred - reading.clean) * (pred - reading.clean) / samples;
  }
  errors.rms = std::sqrt(errors.rms);
  return errors;
}

long quiet_samples() {
  const char* wanted = std::getenv("ADAPTD_QUIET_SAMPLES");
  return wanted != nullptr ? std::atol(wanted) : 200'000;
}

}  // namespace

TEST_CASE("a long quiet winds up no method, and a later change is still learnt") {
  struct Quiet {
    double level, jitter, noise;
  };
  for (const ChannelSpec& spec : specs()) {
    for (const Quiet quiet : {Quiet{0, 0, 0}, Quiet{1, 0, 0}, Quiet{1, 0.001, 0.05}}) {
      INFO(title(spec), ": level ", quiet.level, ", noise ", quiet.noise);
      Channel channel(spec);
      TestPlant plant;
      excite(channel, plant, 1500);
      plant.noise = quiet.noise;
      for (long t = quiet_samples(); t > 0; --t) {
        const double jitter = quiet.jitter > 0 ? quiet.jitter * plant.normal() : 0;
        channel.step(plant.step(quiet.level + jitter).sample());
      }
      plant.noise = 0.05;
      CHECK(excite(channel, plant, 500).worst < 10 * plant.noise);
      plant.gain = 2;
      excite(channel, plant, 300);
      CHECK(excite(channel, plant, 300).rms < plant.noise);
    }
  }
}

TEST_CASE("a start at 100 times the amplitude does not stop later learning") {
  for (const ChannelSpec& spec : specs()) {
    for (const double gain : {2.0, 1.15}) {  // the small change passes the outlier gate
      INFO(title(spec), ": gain ", gain);
      Channel channel(spec);
      TestPlant plant;
      plant.amplitude = 100;
      excite(channel, plant, 1000);
      plant.amplitude = 1;
      excite(channel, plant, 3000);
      plant.gain = gain;
      excite(channel, plant, 1500);
      CHECK(excite(channel, plant, 300).rms < 0.8 * plant.noise);
    }
  }
}

TEST_CASE("predictions do not depend on the signals' units or levels") {
  struct Units {
    double y_scale, y_shift, u_scale, u_shift;
  };
  TestPlant plant;
  std::vector<Reading> readings = plant.record(700);
  plant.gain = 1.7;
  for (const Reading& reading : plant.record(700)) readings.push_back(reading);
  constexpr double output_deviation = 2;

  for (const ChannelSpec& spec : specs()) {
    for (const Units to : {Units{1e6, 0, 1, 0}, Units{1e-6, 0, 1, 0}, Units{1, 0, 1e6, 0},
                           Units{1, 0, 1e-6, 0}, Units{1, 1e6, 1, 0}, Units{1, 0, 1, 1e6}}) {
      INFO(title(spec), ": y * ", to.y_scale, " + ", to.y_shift, ", u * ", to.u_scale, " + ",
           to.u_shift);
      Channel plain(spec);
      Channel rescaled(spec);
      double worst = 0;
      for (const Reading& reading : readings) {
        const Reading other{reading.u * to.u_scale + to.u_shift,
                            reading.y * to.y_scale + to.y_shift};
        const double expected = plain.step(reading.sample()).pred;
        const double found = (rescaled.step(other.sample()).pred - to.y_shift) / to.y_scale;
        REQUIRE(known(expected) == known(found));
        if (known(found)) worst = std::max(worst, std::abs(found - expected));
      }
      CHECK(worst < 1e-6 * output_deviation);
    }
  }
}

TEST_CASE("a collinear and a constant input leave the predictions good, and are undetermined") {
  for (ChannelSpec spec : specs()) {
    INFO(title(spec));
    spec.signals.inputs = {"u", "twin", "stuck"};
    Channel channel(spec);
    TestPlant plant;
    double worst = 0;
    for (int t = 0; t < 3000; ++t) {
      const Reading reading = plant.step();
      const std::array inputs{reading.u, 0.3 * reading.u + 7.1, 42.0};
      const double pred = channel.step({.output = reading.y, .inputs = inputs}).pred;
      if (t > 200 && !(std::abs(pred - reading.y) < worst)) worst = std::abs(pred - reading.y);
    }
    CHECK(worst < 6 * plant.noise);
    for (const double theta : coefficients(channel)) CHECK(std::abs(theta) < 20);
    const Snapshot snapshot = channel.snapshot();
    CHECK_FALSE(snapshot.gains[2].determined);
    if (!spec.model.automatic()) CHECK_FALSE(snapshot.gains[0].determined);
  }
}

TEST_CASE("a noise-free plant is found exactly") {
  for (const ChannelSpec& spec : specs()) {
    INFO(title(spec));
    Channel channel(spec);
    TestPlant plant;
    plant.noise = 0;
    excite(channel, plant, 500);
    CHECK(excite(channel, plant, 5000).worst < 1e-6);
    CHECK(channel.snapshot().gains[0].value == doctest::Approx(3).epsilon(1e-6));
    CHECK(channel.counts().outliers + channel.counts().changes == 0);
  }
}

TEST_CASE("absurd values cost nothing for good") {
  for (const ChannelSpec& spec : specs()) {
    for (const double wild : {300.0, 1e4, 1e30, 1e59, 1e300}) {
      for (const int run : {1, 50}) {
        for (const bool in_input : {false, true}) {
          INFO(title(spec), ": ", run, " times ", wild, std::string(in_input ? " in u" : " in y"));
          Channel channel(spec);
          TestPlant plant;
          excite(channel, plant, 500);
          for (int t = 0; t < run; ++t) {
            Reading reading = plant.step();
            (in_input ? reading.u : reading.y) = wild;
            channel.step(reading.sample());
          }
          excite(channel, plant, 1500);
          CHECK(excite(channel, plant, 300).rms < plant.noise);
        }
      }
    }
  }
}

TEST_CASE("a sample's way does not allocate") {
  std::vector<ChannelSpec> all = specs();
  all.push_back(matching_spec());
  all.back().decimate = 4;
  all.push_back(matching_spec());
  all.back().model.nc = 2;
  for (const ChannelSpec& spec : all) {
    INFO(title(spec));
    Channel channel(spec);
    TestPlant plant;
    std::array<double, max_coefficients> theta{};
    const std::size_t before = allocations();
    for (int t = 0; t < 5000; ++t) {
      plant.gain = t < 2500 ? 1 : 2;
      Reading reading = plant.step();
      if (t % 300 == 299) reading.y += 5;
      if (t % 170 == 169 || (t > 4000 && t < 4100)) continue;
      Sample sample = reading.sample();
      sample.seq = t;
      channel.step(sample);
      channel.coefficients(theta);
    }
    const std::size_t after = allocations();
    CHECK(after == before);
    const Channel copy = channel;  // shows that the count can move
    CHECK(allocations() > after);
    CHECK(copy.counts().gaps > 0);
  }
}
