// Tracking, outliers, intervals and forecasts, against the simulated truth.
#include <doctest/doctest.h>

#include <functional>
#include <utility>

#include "support/test_plant.hpp"

using namespace adaptd;
using namespace adaptd::test;

namespace {

/// The relative prediction error on one of the three series of Dedecius's paper.
double paper_error(int series, const EstimatorSpec& estimator) {
  ChannelSpec spec;
  spec.model.na = 1;
  spec.estimator = estimator;
  Channel channel(spec);
  constexpr int samples = 300;
  constexpr int unscored = 4;
  double y = 1;
  double sum = 0;
  double squares = 0;
  double errors = 0;
  for (int t = 1; t <= samples; ++t) {
    const double error = channel.step({.output = y}).pred - y;
    if (t > unscored) errors += error * error;
    sum += y;
    squares += y * y;
    y = std::array{(0.9 - 1.0 / t) * y + 2, y + 0.9 * t, (1 + 1e-4 * t) * y + 1e-3 * t}[series];
  }
  return std::sqrt(errors / (samples - unscored) /
                   ((squares - sum * sum / samples) / (samples - 1)));
}

using Scenario = std::function<void(TestPlant&, int)>;

double excess_error(const EstimatorSpec& estimator, const Scenario& scenario) {
  Channel channel(matching_spec(estimator));
  TestPlant plant(7);
  double squares = 0;
  for (int t = 0; t < 6000; ++t) {
    scenario(plant, t);
    const Reading reading = plant.step();
    const double error = channel.step(reading.sample()).pred - reading.clean;
    if (t >= 100) squares += error * error;
  }
  return std::sqrt(squares);
}

void feed(Channel& channel, TestPlant& plant, int samples) {
  for (const Reading& reading : plant.record(samples)) channel.step(reading.sample());
}

}  // namespace

TEST_CASE("the paper's tables are met") {
  CHECK(paper_error(0, method("exponential", 0.95)) <= 3.36e-3);
  CHECK(paper_error(1, method("exponential", 0.95)) ==
        doctest::Approx(19.564e-5).epsilon(0.03).scale(0));
  CHECK(paper_error(2, method("exponential", 0.95)) ==
        doctest::Approx(33.478e-5).epsilon(0.03).scale(0));
  struct Table {
    double lambda, alternative, offset, slope, partial;
  };
  const std::array tables{Table{0.4078, 8.5e-4, 0.1435, 0.6122, 6.1e-4},
                          Table{0.001, 7.0712e-5, 0.0086, 0.6973, 6.436e-5},
                          Table{0.001, 9.789e-5, 0.002, 0.249, 9.216e-5}};
  for (int series = 0; const Table& table : tables) {
    EstimatorSpec partial = method("partial");
    partial.hypotheses = {{{"offset"}, table.offset}, {{"y_1"}, table.slope}};
    CHECK(paper_error(series, method("alternative", table.lambda)) <= table.alternative);
    CHECK(paper_error(series, partial) <= table.partial);
    CHECK(paper_error(series++, method("auto")) <= 0.6 * table.partial);
  }
}

TEST_CASE("the self-tuning methods match or beat the best factor in hindsight") {
  const std::vector<Scenario> scenarios{
      [](TestPlant&, int) {}, [](TestPlant& plant, int t) { plant.gain = 1 + t / 2000.0; },
      [](TestPlant& plant, int t) { plant.gain = t / 1000 % 2 == 0 ? 1 : 1.8; },
      [](TestPlant& plant, int) { plant.load += 0.02 * plant.normal(); }};
  for (const char* name : {"auto", "partial"}) {
    double product = 1;
    for (const Scenario& scenario : scenarios) {
      double best = HUGE_VAL;
      for (const double lambda : {1.0, 0.995, 0.98, 0.95, 0.9, 0.8}) {
        EstimatorSpec fixed = method("exponential", lambda);
        fixed.outliers = false;
        best = std::min(best, excess_error(fixed, scenario));
      }
      const double ratio = excess_error(method(name), scenario) / best;
      CHECK(ratio < 1.25);
      product *= ratio;
    }
    CHECK(std::pow(product, 0.25) < (std::string(name) == "auto" ? 0.9 : 1));
  }
}

TEST_CASE("spikes are flagged, not learnt, and do not poison the lags") {
  for (const char* name : gaussian_methods) {
    for (const int run : {1, 2}) {
      for (const double size : {1.0, -2.5, 40.0}) {
        INFO(std::string(name), ": ", run, " of ", size);
        Channel channel(matching_spec(method(name)));
        TestPlant plant;
        feed(channel, plant, 1000);
        const std::vector<double> before = coefficients(channel);
        for (int k = 0; k < run; ++k) {
          Reading reading = plant.step();
          reading.y += k == 0 ? size : -size;
          CHECK(channel.step(reading.sample()).status == Status::outlier);
        }
        CHECK(coefficients(channel) == before);
        for (const Reading& reading : plant.record(20)) {
          const Result& result = channel.step(reading.sample());
          CHECK(result.status == Status::ok);
          CHECK(std::abs(result.pred - reading.y) < 7 * plant.noise);
        }
        CHECK(channel.counts().outliers == run);
        CHECK(channel.counts().changes == 0);
      }
    }
  }
}

TEST_CASE("where only the second lag has weight, it tells a spike from a shock") {
  for (const bool real : {false, true}) {
    Channel channel(matching_spec());
    TestPlant random;
    std::array<double, 2> past{};
    for (int t = 0; t < 1010; ++t) {
      const double kick = t == 1000 ? 2 : 0;
      const double u = 0.1 * random.normal();
      const double y = 0.9 * past[1] + 0.05 * random.normal() + (real ? kick : 0);
      past = {y, past[0]};
      const double pred = channel.step({.output = y + (real ? 0 : kick), .inputs = {&u, 1}}).pred;
      if (t > 1002) CHECK(std::abs(pred - y) < 0.3);
    }
    CHECK(channel.counts().outliers == (real ? 0 : 1));
  }
}

TEST_CASE("with outlier handling off a spike is learnt") {
  ChannelSpec spec = matching_spec(method("exponential"));
  spec.estimator.outliers = false;
  Channel channel(spec);
  TestPlant plant;
  feed(channel, plant, 1000);
  Reading reading = plant.step();
  reading.y += 5;
  CHECK(channel.step(reading.sample()).status == Status::ok);
  CHECK(channel.last().noise > 5 * plant.noise);
}

TEST_CASE("a lasting change is counted once and learnt at once") {
  std::vector<EstimatorSpec> estimators{method("exponential", 1)};
  for (const char* name : gaussian_methods) estimators.push_back(method(name));
  for (const EstimatorSpec& estimator : estimators) {
    for (const bool of_gain : {true, false}) {
      INFO(estimator.method, ", of the gain: ", of_gain);
      Channel channel(matching_spec(estimator));
      TestPlant plant;
      feed(channel, plant, 2000);
      (of_gain ? plant.gain : plant.load) += 1.5;
      feed(channel, plant, 40);
      for (const Reading& reading : plant.record(100)) {
        CHECK(std::abs(channel.step(reading.sample()).pred - reading.clean) < 4 * plant.noise);
      }
      CHECK(channel.counts().changes == 1);
      CHECK(channel.snapshot().gains[0].value == doctest::Approx(3 * plant.gain).epsilon(0.05));
    }
  }
}

TEST_CASE("a change that comes on gently is counted, and a steady plant shows none") {
  for (const char* name : gaussian_methods) {
    INFO(std::string(name));
    Channel channel(matching_spec(method(name)));
    TestPlant plant;
    feed(channel, plant, 50'000);
    CHECK(channel.counts().changes == 0);
    for (int t = 0; t < 20; ++t) {
      plant.gain += 0.15;
      feed(channel, plant, 1);
    }
    CHECK(channel.counts().changes == 1);
  }
}

TEST_CASE("both intervals cover 95 %, with heavy tails and an input that acts at once") {
  ChannelSpec spec = matching_spec();
  spec.model.nk = {0};
  Channel channel(spec);
  TestPlant random;
  Result last;
  double y = 0;
  double u = 0;
  double in_spread = 0;
  double in_bounds = 0;
  constexpr int scored = 6000;
  for (int t = -2000; t < scored; ++t) {
    if (random.chance(0.2)) u = random.normal();
    y = 0.8 * y + u + 0.05 * random.normal() * std::exp(0.5 * random.normal());
    const Result result = channel.step({.output = y, .inputs = {&u, 1}});
    if (t >= 0) in_spread += std::abs(y - result.pred) <= result.spread ? 1 : 0;
    if (t >= 0) in_bounds += last.lo <= y && y <= last.hi ? 1 : 0;
    last = result;
  }
  CHECK(in_spread / scored == doctest::Approx(0.95).epsilon(0.01).scale(0));
  CHECK(in_bounds / scored == doctest::Approx(0.95).epsilon(0.01).scale(0));
  CHECK(last.spread < 0.3);
}

TEST_CASE("forecasts cover the plant's future with the input held") {
  Channel channel(matching_spec());
  TestPlant plant;
  CHECK(channel.forecast(10).empty());
  feed(channel, plant, 500);
  constexpr int steps = 12;
  constexpr int trials = 4000;
  std::array<double, steps> covered{};
  for (int trial = 0; trial < trials; ++trial) {
    feed(channel, plant, 20);
    channel.step(plant.step(1).sample());
    const std::vector<ForecastPoint> points = channel.forecast(steps);
    REQUIRE(points.size() == steps);
    CHECK(points[0].mean == doctest::Approx(channel.last().next));
    for (int k = 0; k < steps; ++k) {
      const Reading reading = plant.step(1);
      channel.step(reading.sample());
      covered[k] += points[k].lo <= reading.y && reading.y <= points[k].hi ? 1.0 / trials : 0;
    }
  }
  for (const double share : covered) CHECK(share == doctest::Approx(0.95).epsilon(0.03).scale(0));
}

TEST_CASE("noise terms remove the bias of coloured noise") {
  const auto pole = [](int nc) {
    ChannelSpec spec = matching_spec(method("exponential", 1));
    spec.model = {.na = 1, .nb = {1}, .nk = {1}, .nc = nc};
    Channel channel(spec);
    TestPlant random;
    double y = 0;
    double u = 0;
    double e = 0;
    for (int t = 0; t < 20'000; ++t) {
      const double before = std::exchange(e, random.normal());
      y = 0.7 * y + u + e + 0.6 * before;
      u = random.normal();
      channel.step({.output = y, .inputs = {&u, 1}});
    }
    if (nc > 0) CHECK(coefficients(channel)[3] == doctest::Approx(0.6).epsilon(0.05).scale(0));
    return coefficients(channel)[1];
  };
  CHECK(std::abs(pole(0) - 0.7) > 0.05);
  CHECK(std::abs(pole(1) - 0.7) < 0.02);
}

TEST_CASE("with no configuration the first dozen samples give useful predictions") {
  double errors = 0;
  double steps = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    ChannelSpec spec;
    spec.signals.inputs = {"u"};
    Channel channel(spec);
    TestPlant plant(seed);
    plant.record(20);
    double last = 0;
    for (int t = 0; const Reading& reading : plant.record(40)) {
      const double pred = channel.step(reading.sample()).pred;
      if (t++ >= 12) {
        errors += (pred - reading.y) * (pred - reading.y);
        steps += (last - reading.y) * (last - reading.y);
      }
      last = reading.y;
    }
  }
  CHECK(std::sqrt(errors / steps) < 0.5);
}

TEST_CASE("a decimated channel answers every sample and finds the slow plant's gain") {
  ChannelSpec spec = matching_spec();
  spec.model = {};
  spec.decimate = 20;
  Channel channel(spec);
  TestPlant random;
  double level = 0;
  double u = 0;
  double covered = 0;
  double squares = 0;
  double last = 0;
  double steps = 0;
  constexpr int scored = 30'000;
  for (int t = -10'000; t < scored; ++t) {
    level += (5 * u - level) / 300;
    if (t % 250 == 0) u = random.normal();
    const double y = level + 0.02 * random.normal();
    const Result& result = channel.step({.output = y, .inputs = {&u, 1}});
    const double step = y - std::exchange(last, y);
    if (t < 0) continue;
    steps += step * step / scored;
    covered += std::abs(y - result.pred) <= result.spread ? 1.0 / scored : 0;
    squares += (y - result.pred) * (y - result.pred) / scored;
  }
  CHECK(channel.snapshot().gains[0].value == doctest::Approx(5).epsilon(0.05));
  CHECK(covered == doctest::Approx(0.95).epsilon(0.02).scale(0));
  CHECK(squares < steps);  // it beats repeating the last sample
}
