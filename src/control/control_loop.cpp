#include "adaptd/control/control_loop.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "adaptd/control/pid_tuning.hpp"

namespace adaptd::control {
namespace {

constexpr int longest_bridge = 32;  // rows; after a longer gap the state is found afresh
constexpr int longest_silence = 5;  // rows for which the model stands in for the sensor
constexpr int easing_rows = 8;
constexpr int fastest_easing = 3;  // rows for each decimated one

// Shares of the span.
constexpr double readback_slack = 0.01;
constexpr double far_from_rest = 0.1;
constexpr double noise_moves = 0.03;  // the most that an error of one deviation may cause

// A move weighs twice as much at 10 % uncertainty, or with a surprise in every fifth row.
constexpr double uncertainty_caution = 10;
constexpr double unrest_caution = 5;

constexpr double usual_input_rate = 0.02;
constexpr double probe_knows_rise = 0.3;  // uncertainty

std::vector<int> paths_of(const ControllerSetup& setup) {
  std::vector<int> inputs{setup.manipulated};
  for (int input = 0; input < setup.inputs && inputs.size() < max_paths; ++input) {
    if (input != setup.manipulated) inputs.push_back(input);
  }
  return inputs;
}

/// A given order that the loop's model cannot take is left to the search.
GivenStructure given_structure(const ControllerSetup& setup, const std::vector<int>& inputs) {
  GivenStructure given;
  if (setup.model.automatic()) return given;
  const Structure structure = setup.model.structure(setup.inputs);
  if (structure.na > max_order) return given;
  if (setup.model.na) given.order = structure.na;
  for (std::size_t p = 0; p < inputs.size(); ++p) {
    const auto [nb, nk] = structure.inputs[inputs[p]];
    if (nb < 1 || nb > max_taps) continue;
    if (!setup.model.nb.empty()) given.taps[p] = nb;
    if (!setup.model.nk.empty()) given.lag[p] = std::clamp(p == 0 ? nk - 1 : nk, 0, longest_lag);
  }
  return given;
}

}  // namespace

ControlLoop::ControlLoop(const ControllerSetup& setup)
    : mode_(setup.spec.mode),
      limits_(setup.spec),
      probe_amplitude_(setup.spec.probe),
      response_(setup.spec.response),
      decimate_(setup.decimate),
      channel_inputs_(setup.inputs),
      inputs_(paths_of(setup)),
      rows_(setup.decimate),
      identifier_(static_cast<int>(inputs_.size()), given_structure(setup, inputs_)) {
  planner_.set_model(identifier_.model());
}

Decision ControlLoop::step(const Observation& observation) {
  Row sample;
  for (std::size_t p = 0; p < inputs_.size(); ++p)
    sample.inputs[p] = observation.inputs[inputs_[p]];
  const bool was_held = std::abs(readback_ - target_) <= slack();
  setpoint_ = observation.setpoint;
  readback_ = sample.inputs[0];
  tracking_ = observation.track;
  if (!known(readback_)) sample.inputs[0] = last_.move;
  if (observation.lost > 0) bridge(observation.lost, sample);

  sensor_.sample(observation.output, identifier_.observer().noise() * std::sqrt(decimate_));
  if (!sensor_.frozen()) sample.output = observation.output;
  if (known(readback_)) {
    const bool driving = !tracking_ && mode_ == ControlMode::automatic && limits_.span > 0;
    actuator_.sample(readback_, driving ? last_.move : absent, stuck_slack());
  }
  const std::optional<Row> row = rows_.add(sample);
  if (row) take_row(*row, observation);

  const Reason before = supervisor_.reason();
  if (supervisor_.step(conditions(observation))) enter(before);
  const Reason reason = supervisor_.reason();
  // A hold gives way to whoever else moves the input.
  if (was_held && last_.phase == Phase::fallback && reason == before &&
      reason != Reason::actuator_stuck && std::abs(readback_ - target_) > slack())
    target_ = rest_ = readback_;
  if (row && reason == Reason::probing) probe();
  if (row && (reason == Reason::controlling || reason == Reason::advising)) plan();
  return last_ = decide();
}

/// No move answered the lost samples, so the input stood where the readback now shows it.
void ControlLoop::bridge(std::int64_t lost, Row sample) {
  if (lost > std::int64_t{longest_bridge} * decimate_) {
    rows_.restart();
    identifier_.interrupt();
    damper_.interrupt();
    sensor_.interrupt();
    last_.move = absent;
    eased_rows_ = 0;
    target_ = usual_input_ = readback_;
    rest_ = readback_;
    return;
  }
  std::fill(sample.inputs.begin() + 1, sample.inputs.end(), absent);
  for (; lost > 0; --lost) {
    if (const auto row = rows_.add(sample)) observe(*row);
  }
}

void ControlLoop::observe(Row row) {
  row.prompt |= std::exchange(prompted_, false);
  identifier_.observe(row);
  // An error of this size sends the actuator across its whole span.
  const double drastic = limits_.span > 0 ? planner_.natural_weight() * limits_.span : absent;
  sensor_.row(identifier_.observer(), identifier_.record(), identifier_.trusted(), drastic);
}

void ControlLoop::take_row(Row row, const Observation& observation) {
  const Observer& observer = identifier_.observer();
  const double change = row.inputs[0] - identifier_.record().input();
  const bool new_setpoint = prompts_.setpoint_moved(
      setpoint_, observer.ready() ? observer.state()[0] : absent, observer.noise());
  row.prompt = new_setpoint;
  if (supervisor_.reason() != Reason::controlling && supervisor_.reason() != Reason::probing &&
      known(change)) {
    const double error = (known(setpoint_) ? setpoint_ : 0) - row.output;
    row.prompt |= prompts_.moved_freely(change, error, slack());
  }
  observe(row);
  const int order = identifier_.model().order;
  if (observation.frozen || sensor_.frozen()) {
    identifier_.skip();
  } else if (identifier_.learn()) {
    planner_.set_model(identifier_.model());
    damper_.note_new_model(identifier_.model().order > order);
  }
  if (probe_.exhausted() && identifier_.reinstate()) planner_.set_model(identifier_.model());

  if (!known(usual_input_)) usual_input_ = row.inputs[0];
  if (known(row.inputs[0])) usual_input_ += usual_input_rate * (row.inputs[0] - usual_input_);
  if (damper_.count_down() && probe_amplitude_ > 0 && !observation.frozen) {
    identifier_.distrust();
    damper_.forgive();
    probe_ = {};
  }
  if (new_setpoint) damper_.note_new_setpoint();
  if (supervisor_.reason() == Reason::controlling) {
    watch_oscillation(observer.doubts_output() ? absent : setpoint_ - row.output);
  }
}

void ControlLoop::watch_oscillation(double error) {
  const int slowest = 2 * identifier_.model().paths[0].lag + 2 * planner_.rise() + scanned_lags;
  const bool saturated = readback_ <= limits_.low || readback_ >= limits_.high ||
                         std::abs(target_ - readback_) >= limits_.step;
  // A loop that excites itself shows the plant as a probe does.
  if (damper_.row(error, identifier_.observer().noise(), saturated, slowest)) prompted_ = true;
  if (damper_.holding()) rest_ = usual_input_;
}

Conditions ControlLoop::conditions(const Observation& observation) const {
  return {.mode = mode_,
          .track = tracking_,
          .has_setpoint = known(setpoint_),
          .has_readback = known(readback_),
          .sensor_missing = sensor_.silence() > longest_silence * decimate_,
          .sensor_frozen = sensor_.frozen(),
          .actuator_stuck = actuator_.stuck(),
          .oscillating = damper_.holding(),
          .trusted = identifier_.trusted(),
          .may_probe = probe_amplitude_ > 0 && !observation.frozen,
          .probed_out = probe_.exhausted()};
}

void ControlLoop::enter(Reason before) {
  const Reason reason = supervisor_.reason();
  const bool was_driving = before == Reason::controlling || before == Reason::probing;
  damper_.interrupt();
  eased_rows_ = 0;
  output_at_rest_ = absent;
  if (supervisor_.phase() != Phase::fallback && reason != Reason::probing) probe_centre_ = absent;
  if (reason == Reason::actuator_stuck) {
    // A small standing request shows when the actuator is free again.
    const double nudge = 2 * stuck_slack();
    target_ = std::clamp(known(last_.move) ? last_.move : readback_, readback_ - nudge,
                         readback_ + nudge);
    rest_ = readback_;
    return;
  }
  // A fault in mid-move must not leave the input at the top of its kick.
  const bool astray =
      before != Reason::controlling || std::abs(rest_ - readback_) > far_from_rest * limits_.span;
  const bool returns =
      was_driving && supervisor_.phase() == Phase::fallback && astray && known(rest_);
  if (!returns) rest_ = readback_;
  target_ = rest_;
}

void ControlLoop::probe() {
  const Observer& observer = identifier_.observer();
  if (observer.ready()) {
    if (!known(output_at_rest_)) output_at_rest_ = observer.state()[0];
    identifier_.note_excursion(observer.state()[0] - output_at_rest_, probe_amplitude_);
  }
  const bool rise_known = identifier_.estimate().uncertainty < probe_knows_rise;
  // After an interruption it goes on around its centre, unless the input has been moved meanwhile.
  if (!(std::abs(readback_ - probe_centre_) <= probe_amplitude_ + stuck_slack()))
    probe_centre_ = readback_;
  rest_ = probe_centre_;
  double target = rest_ + probe_amplitude_ * probe_.step(rise_known ? planner_.rise() : 0);
  if (std::abs(target - rest_) > probe_amplitude_) target = std::nextafter(target, rest_);
  prompted_ = target != target_;
  target_ = target;
}

void ControlLoop::plan() {
  if (!known(setpoint_) || !known(readback_) || !identifier_.observer().ready()) return;
  // Moves smaller than the readback's resolution or bias must add up.
  const double unseen = last_.move - readback_;
  const double overlooked = actuator_.still() ? 2 * stuck_slack() : slack();
  const double input = identifier_.record().input() + (std::abs(unseen) <= overlooked ? unseen : 0);
  const double from = std::clamp(input, limits_.low, limits_.high);
  // A row's mean moves half as fast as its samples may.
  const Room room{limits_.low - from, limits_.high - from, limits_.step * (decimate_ + 1) / 2};
  const Plan plan =
      planner_.plan(identifier_.observer(), identifier_.record(), setpoint_, room, weight());
  eased_rows_ = std::min(eased_rows_ + std::min(decimate_, fastest_easing), easing_rows);
  const double ease = static_cast<double>(eased_rows_) / easing_rows;
  target_ = from + ease * ease * plan.now;
  rest_ = from + plan.in_the_end;
}

/// The weight of a move against the error: more with noise, doubt and oscillation.
double ControlLoop::weight() const {
  const double noise = identifier_.observer().noise();
  const double noise_weight = limits_.span > 0 ? noise / (noise_moves * limits_.span) : 0;
  const double doubt = 1 + uncertainty_caution * identifier_.estimate().uncertainty +
                       unrest_caution * identifier_.unrest();
  const double weight = std::max(planner_.natural_weight(), noise_weight) * doubt *
                        damper_.detuning() * response_ * response_;
  // In coarse steps, so that the planner seldom has to factor its programme.
  const double natural = planner_.natural_weight();
  return natural * std::exp2(std::round(4 * std::log2(weight / natural)) / 4);
}

Decision ControlLoop::decide() const {
  Decision decision{.phase = supervisor_.phase()};
  if (!known(setpoint_) || !known(readback_)) return decision;
  const double move = limits_.allow(target_, readback_);
  if (mode_ == ControlMode::automatic) {
    decision.move = tracking_ ? readback_ : move;
  } else if (identifier_.trusted()) {
    decision.advice = move;
  }
  return decision;
}

double ControlLoop::slack() const { return readback_slack * limits_.span; }

/// Less than a step, which is the most that a move can ask for.
double ControlLoop::stuck_slack() const { return std::min(2 * slack(), 0.75 * limits_.step); }

void ControlLoop::set_mode(ControlMode mode) {
  if (mode != mode_) probe_ = {};
  mode_ = mode;
}

void ControlLoop::reset() {
  identifier_.reset();
  planner_.set_model(identifier_.model());
  probe_ = {};
  damper_ = {};
}

ControlState ControlLoop::state(Detail detail) const {
  ControlState state;
  state.mode = mode_;
  state.last = last_;
  state.reason = supervisor_.explanation();
  state.tracking = tracking_;
  state.setpoint = setpoint_;
  state.readback = readback_;
  state.fallbacks = supervisor_.fallbacks();
  state.gains.resize(channel_inputs_);
  if (!identifier_.trusted()) return state;
  identifier_.estimate().describe(inputs_, channel_inputs_, state);
  if (detail == Detail::full) state.pid = advise_pid(state.model, inputs_[0]);
  if (state.pid) {
    PidAdvice& pid = *state.pid;
    for (double* time : {&pid.time_constant, &pid.dead_time, &pid.reset, &pid.rate})
      *time *= decimate_;
  }
  return state;
}

void ControlLoop::serialize(Archive& archive) {
  archive(rows_, prompts_, identifier_, probe_, sensor_, actuator_, damper_, supervisor_,
          last_.move, last_.advice, setpoint_, readback_, tracking_, target_, rest_, probe_centre_,
          usual_input_, output_at_rest_, prompted_, eased_rows_);
  archive.require(0 <= eased_rows_ && eased_rows_ <= easing_rows);
  if (!archive.is_loading()) return;
  last_.phase = supervisor_.phase();
  planner_.set_model(identifier_.model());
}

}  // namespace adaptd::control
