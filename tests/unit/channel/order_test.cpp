// Counters, clocks, joined lines and late outputs.
#include <doctest/doctest.h>

#include "support/test_plant.hpp"

using namespace adaptd;
using namespace adaptd::test;

namespace {

constexpr Nanoseconds epoch = 1'700'000'000 * one_second;

struct Sender {
  explicit Sender(const ChannelSpec& spec = matching_spec(method("exponential"))) : channel(spec) {}

  Status send(const Reading& reading, std::int64_t seq) {
    Sample sample = reading.sample();
    sample.seq = seq;
    return channel.step(sample).status;
  }
  Status send(std::int64_t seq) { return send(plant.step(), seq); }
  void send_range(std::int64_t first, std::int64_t last) {
    for (std::int64_t seq = first; seq <= last; ++seq) send(seq);
  }
  Status send_at(const Reading& reading, Nanoseconds time) {
    Sample sample = reading.sample();
    sample.time = time;
    return channel.step(sample).status;
  }

  Channel channel;
  TestPlant plant;
};

ChannelSpec timed_spec() {
  ChannelSpec spec = matching_spec(method("exponential"));
  spec.period = one_second;
  return spec;
}

}  // namespace

TEST_CASE("lost, repeated and swapped samples are counted, and leave the estimate true") {
  for (const bool by_clock : {false, true}) {
    ChannelSpec spec = timed_spec();
    spec.estimator.lambda = 1;
    Sender sender(spec);
    TestPlant random(2);
    const std::vector<Reading> readings = sender.plant.record(20'000);
    Counts expected;
    const auto send = [&](int t) {
      const auto jitter = static_cast<Nanoseconds>(std::sin(t) * 0.2 * one_second);
      by_clock ? sender.send_at(readings[t], epoch + t * one_second + jitter)
               : sender.send(readings[t], t);
    };
    send(0);
    for (int t = 1; t < 19'999; ++t) {
      if (t < 19'990 && random.chance(0.05)) {
        ++expected.lost;
      } else if (random.chance(0.01)) {
        send(t + 1);
        send(t++);
        ++expected.lost;
        ++expected.late;
      } else {
        send(t);
        if (random.chance(0.01)) send(t), ++expected.duplicates;
      }
    }
    const Snapshot snapshot = sender.channel.snapshot();
    CHECK(snapshot.counts.lost == expected.lost);
    CHECK(snapshot.counts.late == expected.late);
    CHECK(snapshot.counts.duplicates == expected.duplicates);
    CHECK(snapshot.counts.restarts + snapshot.counts.changes + snapshot.counts.outliers == 0);
    for (std::size_t i = 0; i < TestPlant::truth.size(); ++i) {
      CHECK(std::abs(snapshot.model.coefficients[i] - TestPlant::truth[i]) <
            3 * snapshot.stddev[i]);
    }
  }
}

TEST_CASE("a counter may wrap at any usual width") {
  const std::vector<std::pair<std::int64_t, std::int64_t>> wraps{
      {255, 0},       {32'767, 0},     {32'767, -32'768},      {65'535, 0},
      {INT32_MAX, 0}, {UINT32_MAX, 0}, {INT32_MAX, INT32_MIN}, {INT64_MAX, INT64_MIN},
      {-1, 0}};
  for (const auto& wrap : wraps) {
    INFO(wrap.first, " to ", wrap.second);
    const auto [top, bottom] = wrap;
    Sender sender;
    for (int back = 100; back >= 0; --back) sender.send(top - back);
    CHECK(sender.send(bottom) == Status::ok);
    CHECK(sender.send(top) == Status::duplicate);
    CHECK(sender.send(bottom + 2) == Status::gap);
    CHECK(sender.channel.counts().lost == 1);
    CHECK(sender.channel.counts().restarts == 0);
  }
}

TEST_CASE("a counter that starts again is a gap, and may reset the model") {
  for (const OnRestart policy : {OnRestart::keep, OnRestart::reset}) {
    for (const int last : {20, 999, 70'000}) {
      ChannelSpec spec = matching_spec(method("exponential"));
      spec.on_restart = policy;
      Sender sender(spec);
      sender.send_range(std::max(0, last - 3000), last);
      CHECK(sender.send(0) == Status::gap);
      CHECK(sender.send(1) == (policy == OnRestart::keep ? Status::ok : Status::warming));
      CHECK(sender.channel.counts().restarts == 1);
    }
  }
}

TEST_CASE("a resent batch is not learnt twice, but a clock that is set back is followed") {
  Sender sender(timed_spec());
  const std::vector<Reading> readings = sender.plant.record(1500);
  for (int t = 0; t < 1500; ++t) sender.send_at(readings[t], epoch + t * one_second);
  const std::vector<double> before = coefficients(sender.channel);
  for (int t = 500; t < 1500; ++t)
    CHECK(sender.send_at(readings[t], epoch + t * one_second) == Status::duplicate);
  CHECK(coefficients(sender.channel) == before);

  for (const int back_to : {1000, -9000}) {
    for (int t = back_to; t < back_to + 40; ++t)
      sender.send_at(sender.plant.step(), epoch + t * one_second);
    CHECK(sender.channel.last().status == Status::ok);
  }
  CHECK(sender.channel.counts().restarts == 2);
}

TEST_CASE("a sender whose period is slightly off shows no gaps") {
  Sender sender(timed_spec());
  for (int t = 0; t < 2000; ++t)
    sender.send_at(sender.plant.step(), epoch + t * (one_second / 100 * 103));
  CHECK(sender.channel.counts().gaps + sender.channel.counts().duplicates == 0);
}

TEST_CASE("a short gap is bridged, a long one is not, and neither is learnt across") {
  for (const int lost : {3, 500}) {
    Sender sender;
    sender.send_range(0, 499);
    for (int t = 0; t < 5; ++t) sender.send(sender.plant.step(1), 500 + t);
    const std::vector<double> before = coefficients(sender.channel);
    for (int t = 0; t < lost; ++t) sender.plant.step(1);
    const Reading reading = sender.plant.step(1);
    CHECK(sender.send(reading, 505 + lost) == Status::gap);
    CHECK((std::abs(sender.channel.last().pred - reading.y) < 0.4) == (lost == 3));
    sender.send(506 + lost);
    CHECK(coefficients(sender.channel) == before);
    sender.send(507 + lost);
    CHECK(coefficients(sender.channel) != before);
  }
}

TEST_CASE("a refused sample, or one without its output, breaks the lags") {
  Channel channel(matching_spec(method("exponential")));
  TestPlant plant;
  for (const Reading& reading : plant.record(300)) channel.step(reading.sample());
  const std::vector<double> before = coefficients(channel);
  const Reading reading = plant.step();
  SUBCASE("refused") {
    channel.note_refused();
    CHECK(channel.step(plant.step().sample()).status == Status::gap);
  }
  SUBCASE("no output") {
    const Result& result = channel.step({.inputs = {&reading.u, 1}});
    CHECK(result.status == Status::missing);
    CHECK(std::abs(result.pred - reading.clean) < 0.05);
    channel.step(plant.step().sample());
  }
  CHECK(coefficients(channel) == before);
}

TEST_CASE("signals in separate lines, or only on change, give the model of whole samples") {
  for (const bool on_change : {false, true}) {
    ChannelSpec spec = timed_spec();
    Sender whole(spec);
    spec.joined = true;
    spec.max_age = on_change ? 300 * one_second : 0;
    Channel joined(spec);
    double sent = absent;
    for (int t = 0; t < 500; ++t) {
      const Reading reading = t < 499 ? whole.plant.step() : whole.plant.step(7);
      const Nanoseconds time = epoch + t * one_second;
      whole.send_at(reading, time);
      const Status first =
          joined.step({.output = reading.y, .inputs = {&absent, 1}, .time = time - t % 3}).status;
      if (!on_change) CHECK(first == Status::incomplete);
      if (!on_change || std::exchange(sent, reading.u) != reading.u) {
        joined.step({.inputs = {&reading.u, 1}, .time = time + one_second / 20});
      }
    }
    CHECK(joined.last().n == 500);
    CHECK(coefficients(joined) == coefficients(whole.channel));
  }
}

TEST_CASE("values that are bad, out of range or too old are never learnt") {
  ChannelSpec spec = timed_spec();
  spec.max_age = 3 * one_second;
  spec.ranges = {{"y", -10, 10}};
  Sender sender(spec);
  int t = 0;
  const auto send = [&](const Reading& reading) {
    return sender.send_at(reading, epoch + t++ * one_second);
  };
  while (t < 300) send(sender.plant.step());
  send(sender.plant.step(1));
  for (int k = 0; k < 3; ++k) CHECK(send({absent, sender.plant.step(1).y}) == Status::ok);
  CHECK(send({absent, sender.plant.step(1).y}) == Status::missing);
  const std::vector<double> before = coefficients(sender.channel);
  for (int k = 0; k < 3600; ++k) CHECK(send({1, k % 2 == 0 ? bad_quality : 11}) == Status::missing);
  CHECK(send({1, absent}) == Status::missing);
  CHECK(coefficients(sender.channel) == before);
}

TEST_CASE("a late output is learnt against the inputs of its own time") {
  for (const bool automatic : {false, true}) {
    ChannelSpec spec;
    spec.signals.inputs = {"a", "b"};
    if (!automatic) spec.model = {.na = 0, .nb = {1}, .nk = {0}};
    spec.late_output = one_second * 6 * 3600;
    Channel on_time(spec);
    Channel late(spec);
    TestPlant random;
    constexpr std::array none{absent, absent};
    double lab = absent;
    for (int t = 0; t < 240 * 40; ++t) {
      const Nanoseconds time = epoch + 60 * one_second * t;
      const std::array inputs{random.normal(), random.normal()};
      const double truth = 3 + 2 * inputs[0] - inputs[1];
      if (t % 240 == 5) lab = truth + 0.01 * random.normal();
      on_time.step({.output = t % 240 == 5 ? lab : absent, .inputs = inputs, .time = time});
      const double pred = late.step({.inputs = inputs, .time = time}).pred;
      if (t > 240 * 20) REQUIRE(std::abs(pred - truth) < 0.1);
      if (t % 240 != 125) continue;
      const Sample value{.output = lab, .inputs = none, .time = time - 120 * 60 * one_second + 7};
      late.step(value);
      CHECK(late.step(value).status == Status::duplicate);
    }
    CHECK(coefficients(late) == coefficients(on_time));
    CHECK(late.step({.output = 1, .inputs = none, .time = epoch}).status == Status::late);
  }
}
