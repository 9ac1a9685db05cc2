// Phases, faults and the transitions between them.
#include <doctest/doctest.h>

#include "adaptd/base/errors.hpp"
#include "support/test_loop.hpp"

using namespace adaptd;
using namespace adaptd::test;

namespace {

bool says(const Rig& rig, std::string_view word) {
  return rig.controller.state(Detail::brief).reason.find(word) != std::string_view::npos;
}

/// Lets a PI drive the plant while the controller only watches.
void advise_beside_pi(Rig& rig) {
  rig.controller.set_mode(ControlMode::advise);
  rig.answer = [&rig, pi = pi_answer(2, 20)](const Observation& seen) {
    REQUIRE_FALSE(known(rig.controller.step(seen).move));
    return pi(seen);
  };
}

}  // namespace

TEST_CASE("probing stays within its amplitude, ends by itself and hands over without a bump") {
  Rig rig;
  int probed = 0;
  for (double before = rig.input; probed < 600; before = rig.input, ++probed) {
    rig.run(1);
    if (rig.last.phase != Phase::probe) {
      CHECK(std::abs(rig.input - before) < 1);
      break;
    }
    REQUIRE(std::abs(rig.input - rest) <= 4);
  }
  CHECK(probed > 30);
  CHECK(probed < 300);
  CHECK(rig.run(500).in(Phase::automatic) == 500);
}

TEST_CASE("probing keeps its centre when samples lack the setpoint or the readback") {
  Rig rig;
  rig.answer = [&, t = 0, none = absent](Observation seen) mutable {
    if (++t % 13 == 0) seen.setpoint = absent;
    if (t % 31 == 0) seen.inputs = {&none, 1};
    const Decision decision = rig.controller.step(seen);
    if (decision.phase == Phase::probe) REQUIRE(std::abs(decision.move - rest) <= 4);
    return decision;
  };
  CHECK(rig.run(600).in(Phase::automatic) > 100);
}

TEST_CASE("a stuck actuator is noticed under a small max_step") {
  ControlSpec spec = usual_control();
  spec.max_step = 1;
  Rig rig({}, spec);
  rig.run(600);
  rig.stuck = true;
  rig.setpoint = 55;
  rig.run(30);
  CHECK(says(rig, "stuck"));
}

TEST_CASE("without leave to probe, or on a dead plant, it holds and says why") {
  ControlSpec spec = usual_control();
  spec.probe = 0;
  Rig forbidden({}, spec);
  forbidden.setpoint = 60;
  CHECK(forbidden.run(300).travel == 0);
  CHECK(forbidden.last.phase == Phase::fallback);
  CHECK(says(forbidden, "probing is not allowed"));
  forbidden.input = 30;
  CHECK(forbidden.run(50).travel == 0);

  Rig dead({.gain = 0});
  CHECK(dead.run(3000).in(Phase::automatic) == 0);
  CHECK(dead.input == rest);
  CHECK(says(dead, "probing found no"));
}

TEST_CASE("without a setpoint there is no move") {
  Rig rig;
  rig.run(600);
  rig.setpoint = absent;
  rig.run(1);
  CHECK_FALSE(known(rig.last.move));
  rig.setpoint = 50;
  CHECK(rig.run(1).in(Phase::automatic) == 1);
}

TEST_CASE("a faulty sensor never drives the actuator to a limit, and the fallback ends") {
  for (const double noise : {0.05, 0.0}) {
    for (const std::string fault : {"frozen", "zero", "missing"}) {
      INFO(fault, ", noise ", noise);
      Rig rig;
      rig.noise = noise;
      rig.run(600);
      rig.sensor = [&, held = absent](double reading) mutable {
        if (!known(held)) held = reading + 0.1;
        return fault == "frozen" ? held : fault == "zero" ? 0 : absent;
      };
      Score during = rig.run(200);
      CHECK(during.lowest > 25);
      CHECK(during.highest < 75);
      CHECK(rig.last.phase == Phase::fallback);
      CHECK(says(rig, "sensor"));
      rig.setpoint = 55;
      rig.load = 3;
      CHECK(rig.run(500).travel == 0);

      rig.sensor = {};
      CHECK(rig.run(1).travel < 1);
      rig.run(100);
      CHECK(rig.run(100).error < 0.05);
      CHECK(rig.gain().value == doctest::Approx(1).epsilon(0.15).scale(0));
      CHECK(rig.controller.state(Detail::brief).fallbacks == 1);
    }
  }
}

TEST_CASE("a sensor lost in mid-move leaves the input where it would have come to rest") {
  Rig rig;
  rig.run(600);
  rig.setpoint = 70;
  REQUIRE(rig.run(3).highest == doctest::Approx(100));
  rig.sensor = [](double /*reading*/) { return absent; };
  rig.run(100);
  CHECK(rig.input == doctest::Approx(70).epsilon(0.05).scale(0));
}

TEST_CASE("spikes leave the actuator and the model alone") {
  for (const double size : {1.0, -30.0, 1e6, 1e300}) {
    for (const int length : {1, 3}) {
      if (size == 1 && length > 1) continue;
      INFO(size, " for ", length);
      Rig rig;
      rig.sensor = [&, t = 0](double reading) mutable {
        return reading + (++t % 97 >= 97 - length ? size : 0);
      };
      rig.run(600);
      const Score score = rig.run(1000);
      CHECK(score.in(Phase::automatic) == 1000);
      CHECK(score.highest - score.lowest < 10);
      CHECK(rig.gain().value == doctest::Approx(1).epsilon(0.1).scale(0));
    }
  }
}

TEST_CASE("a coarse sensor and a coarse readback are no faults") {
  Rig rig;
  rig.noise = 0.01;
  rig.sensor = [](double reading) { return std::round(reading * 4) / 4; };
  rig.answer = [&](const Observation& seen) {
    Decision decision = rig.controller.step(seen);
    decision.move = std::round(decision.move);
    return decision;
  };
  rig.run(600);
  for (const double setpoint : {55.0, 47.5, 52.0}) {
    rig.setpoint = setpoint;
    CHECK(rig.run(100).in(Phase::automatic) == 100);
    const Score score = rig.run(900);
    CHECK(score.in(Phase::automatic) == 900);
    CHECK(score.error < 0.25);
  }
}

TEST_CASE("a readback that is offset from the move does not add up") {
  for (const double max_step : {25.0, 2.0}) {
    for (const auto& error : {std::pair{3.0, 1.0}, {-3, 1}, {1.5, 1}, {10, 1}, {0, 1.03}}) {
      INFO("offset ", error.first, ", span ", error.second, ", max_step ", max_step);
      ControlSpec spec = usual_control();
      spec.max_step = max_step;
      Rig rig({}, spec);
      rig.answer = [&](Observation seen) {
        const double position = error.first + error.second * seen.inputs[0];
        seen.inputs = {&position, 1};
        return rig.controller.step(seen);
      };
      CHECK(rig.run(600).worst < std::abs(error.first) + 12);
      rig.setpoint = 55;
      CHECK(rig.run(200).in(Phase::automatic) == 200);
      const Score settled = rig.run(300);
      CHECK(settled.error < 0.05);
      CHECK(settled.travel < 0.3);
      rig.sensor = [](double /*reading*/) { return absent; };
      rig.run(300);
      CHECK(rig.input == doctest::Approx(55).epsilon(0.03).scale(0));
    }
  }
}

TEST_CASE("a slow actuator is not taken for an offset") {
  Rig rig;
  rig.answer = [&](const Observation& seen) {
    Decision decision = rig.controller.step(seen);
    REQUIRE(std::abs(decision.move - rig.input) <= 25);
    decision.move = std::clamp(decision.move, rig.input - 2, rig.input + 2);
    return decision;
  };
  rig.run(600);
  for (int k = 0; k < 5; ++k) rig.step_error(15);
  CHECK(rig.run(300).error < 0.05);
}

TEST_CASE("a clean signal that stands still is not frozen") {
  Rig rig({.lags = {0.3}, .dead_time = 12});
  rig.noise = 0;
  rig.run(600);
  for (int k = 0; k < 10; ++k) {
    rig.load = rig.uniform(-4, 4);
    CHECK(rig.run(300).in(Phase::automatic) == 300);
  }
}

TEST_CASE("a stuck actuator is noticed, and so is its release") {
  Rig rig;
  rig.run(600);
  rig.stuck = true;
  rig.setpoint = 55;
  rig.run(30);
  CHECK(says(rig, "stuck"));
  const Score stuck = rig.run(500);
  CHECK(stuck.in(Phase::fallback) == 500);
  CHECK(stuck.highest < rig.input + 5);
  rig.stuck = false;
  CHECK(rig.run(100).in(Phase::automatic) > 95);
  CHECK(rig.run(100).error < 0.05);
}

TEST_CASE("a dead time that grows fivefold ends in calm control, not in oscillation") {
  for (const double probe : {4.0, 0.0}) {
    CAPTURE(probe);
    Rig rig;
    rig.run(1000);
    ControlSpec spec = usual_control();
    spec.probe = probe;
    rig.controller = reloaded(rig.controller, spec);
    rig.plant.dead_time = 20;
    rig.load = 2;
    rig.run(1500);
    const Score score = rig.run(500);
    CHECK(score.in(Phase::automatic) == 500);
    CHECK(score.worst < 0.3);
  }
}

TEST_CASE("an oscillation that cannot be learnt away ends in a fallback") {
  Rig rig;
  rig.run(1000);
  rig.answer = [&](Observation seen) {
    seen.frozen = true;
    return rig.controller.step(seen);
  };
  rig.plant.gain = 30;
  rig.load = 1;
  for (int t = 0; t < 500 && rig.last.phase != Phase::fallback; ++t) rig.run(1);
  CHECK(says(rig, "oscillation"));
  rig.run(1500);
  CHECK(rig.run(3000).travel < 1);
}

TEST_CASE("a stable plant that looked like a runaway is probed on, not left to a wild model") {
  const RandomTrial trial(33170);
  Controller controller = make_controller();
  const auto outcome = trial.run(answer_of(controller));
  CHECK(outcome.scored.error < trial.run(hold_answer).scored.error);
  CHECK_FALSE(outcome.oscillates());
}

TEST_CASE("a doubtful model does not replace the one that holds a fast runaway") {
  Rig rig;
  rig.random.seed(206);
  const double gain = -std::pow(10, rig.uniform(-0.7, 0.7));
  rig.plant = {.gain = gain, .lags = {-rig.uniform(12, 60)}, .dead_time = 1};
  rig.run(400);
  CHECK(rig.run(100).worst < 0.3);
}

TEST_CASE("a gain that reverses is found out at the limit, or as the input runs off without one") {
  for (const bool limited : {true, false}) {
    CAPTURE(limited);
    Rig rig;
    rig.run(1000);
    ControlSpec spec = usual_control();
    if (!limited) spec.min = spec.max = {};
    rig.controller = reloaded(rig.controller, spec);
    rig.plant.gain = -1;
    rig.load = 2;
    CHECK(rig.run(800).in(Phase::probe) > 0);
    CHECK(rig.gain().value == doctest::Approx(-1).epsilon(0.1).scale(0));
    CHECK(rig.run(200).worst < 0.3);
  }
}

TEST_CASE("without leave to probe, a gain that reverses ends in a fallback that says so") {
  Rig rig;
  rig.run(1000);
  ControlSpec spec = usual_control();
  spec.probe = 0;
  rig.controller = reloaded(rig.controller, spec);
  rig.plant.gain = -1;
  rig.load = 2;
  rig.run(200);
  CHECK(rig.run(500).in(Phase::fallback) == 500);
  CHECK(says(rig, "wrong sign"));
}

TEST_CASE("a reversed model that slams the input from limit to limit is learnt anew") {
  Rig rig({.gain = -0.3, .lags = {19}, .dead_time = 20});
  rig.run(1500);
  rig.plant.gain = 0.28;
  rig.load = 2;
  rig.run(1200);
  CHECK(rig.run(200).worst < 0.3);
}

TEST_CASE("a load beyond the range keeps the input at its limit, and the model as it was") {
  for (const double probe : {4.0, 0.0}) {
    for (const int lasting : {120, 1500}) {
      INFO("probe ", probe, " for ", lasting);
      Rig rig({.lags = {3}, .dead_time = 10});
      rig.run(1000);
      ControlSpec spec = usual_control();
      spec.probe = probe;
      rig.controller = reloaded(rig.controller, spec);
      // A load that grows ever faster is what a reversed gain looks like.
      for (rig.load = 1; rig.load < 70; rig.load *= 1.02) rig.run(1);
      CHECK(rig.run(lasting).highest <= probe + 1);
      if (probe > 0 && lasting > 1000) CHECK(rig.run(500).in(Phase::automatic) == 500);
      rig.load = 0;
      rig.run(150);
      CHECK(rig.run(100).worst < 0.3);
      CHECK(rig.gain().value == doctest::Approx(1).epsilon(0.1).scale(0));
    }
  }
}

TEST_CASE("under track it follows the readback, learns, and returns without a bump") {
  Rig rig;
  rig.run(600);
  rig.track = true;
  rig.plant.gain = 2;
  double manual = rest;
  rig.answer = [&](const Observation& seen) {
    Decision decision = rig.controller.step(seen);
    REQUIRE(decision.move == seen.inputs[0]);
    decision.move = manual;
    return decision;
  };
  for (int k = 0; k < 36; ++k) {
    manual = rest + rig.uniform(-5, 5);
    CHECK(rig.run(100).in(Phase::fallback) == 0);
  }
  rig.answer = answer_of(rig.controller);
  CHECK(rig.gain().value == doctest::Approx(2).epsilon(0.05).scale(0));
  rig.track = false;
  CHECK(rig.run(1).travel < 0.5);
  rig.run(100);
  CHECK(rig.run(100).error < 0.05);
}

TEST_CASE("advising beside a PI, loads alone give no wrong gain and setpoint steps give advice") {
  Rig rig;
  advise_beside_pi(rig);
  for (int k = 0; k < 30; ++k) {
    rig.run(200);
    rig.load = rig.uniform(-4, 4);
    CHECK((!rig.gain().determined || std::abs(rig.gain().value - 1) < 0.2));
  }
  for (int k = 0; k < 4; ++k) rig.step_error(5);
  const ControlState state = rig.controller.state(Detail::full);
  CHECK(state.last.phase == Phase::advise);
  CHECK(std::abs(state.last.advice - rig.input) < 2);
  CHECK(state.gains[0].determined);
  CHECK(state.gains[0].value == doctest::Approx(1).epsilon(0.1).scale(0));
  CHECK(state.pid.value_or(PidAdvice{}).dead_time == doctest::Approx(4).epsilon(0.15).scale(0));

  rig.controller.set_mode(ControlMode::automatic);
  rig.answer = answer_of(rig.controller);
  rig.setpoint = 55;
  const Score first = rig.run(1);
  CHECK(first.in(Phase::automatic) == 1);
  CHECK(first.travel < 0.5);
}

TEST_CASE("advising learns from an input that is moved at random") {
  Rig rig({}, usual_control(ControlMode::advise));
  for (int t = 0; t < 1000; ++t) {
    rig.input = rest + rig.uniform(-10, 10);
    rig.run(1);
  }
  CHECK(rig.gain().determined);
  CHECK(rig.gain().value == doctest::Approx(1).epsilon(0.1).scale(0));
}

TEST_CASE("a bad control setting is refused by name") {
  const auto refused = [](auto change) {
    ControlSpec spec = usual_control();
    change(spec);
    try {
      validate(spec);
    } catch (const SettingError& error) {
      return error.key();
    }
    return std::string();
  };
  CHECK(refused([](ControlSpec&) {}).empty());
  CHECK(refused([](ControlSpec& spec) { spec.max = 0; }) == "control.max");
  CHECK(refused([](ControlSpec& spec) { spec.min = absent; }) == "control.min");
  CHECK(refused([](ControlSpec& spec) { spec.max_step = 0; }) == "control.max_step");
  CHECK(refused([](ControlSpec& spec) { spec.probe = -1; }) == "control.probe");
  CHECK(refused([](ControlSpec& spec) { spec.probe = 101; }) == "control.probe");
  CHECK(refused([](ControlSpec& spec) { spec.response = 0; }) == "control.response");
}
