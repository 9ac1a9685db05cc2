#include "adaptd/estimate/learner.hpp"

#include <algorithm>
#include <cmath>

#include "adaptd/base/archive.hpp"

namespace adaptd {
namespace {

constexpr int longest_bridge = 32;  // samples; after a longer gap the lags start afresh
constexpr int longest_gated_bridge = 8;
constexpr int warming_rows = 3;  // beyond the number of coefficients
constexpr double stride_decay = 0.9995;
constexpr double input_effect_memory = 200;
constexpr double largest_learnt_shock = 10;  // limits; more is a fault of an input, as a rule
constexpr double rounding = 1e-9;            // of the output's span: no surprise is smaller

// An output that repeats itself as predicted is a plant at rest behind a clean sensor. Forgetting
// on such rows would lose the noise level, and with it the guard against wind-up.
constexpr int still_samples = 8;
constexpr double still_share_of_noise = 1e-3;
constexpr double idle_share_of_noise = 0.1;

constexpr History::Signals output_bit = 1;

Boxed<StructureWatch> make_watch(const LearnerSetup& setup) {
  Boxed<StructureWatch> watch;
  if (setup.model.automatic()) {
    watch.emplace(SearchSpace{.inputs = static_cast<int>(setup.names.inputs.size()),
                              .nc = setup.model.nc,
                              .offset = setup.model.offset,
                              .output_lags = setup.lateness == 0,
                              .manipulated = setup.manipulated});
  }
  return watch;
}

History::Signals all_signals(const History& history) {
  return ~History::Signals{0} >> (64 - history.signals());
}

}  // namespace

Learner::Learner(const LearnerSetup& setup) : Learner(setup, make_watch(setup)) {}

Learner::Learner(const LearnerSetup& setup, Boxed<StructureWatch> watch)
    : watch_(std::move(watch)),
      initial_(watch_ ? watch_->initial()
                      : setup.model.structure(static_cast<int>(setup.names.inputs.size()))),
      model_({setup.estimator, setup.names, watch_ ? watch_->capacity() : initial_.size()},
             initial_, static_cast<bool>(watch_)),
      history_(static_cast<int>(setup.names.inputs.size()),
               watch_ ? std::max<History::Index>(watch_->window(),
                                                 setup.lateness + StructureWatch::longest_lag + 1)
                      : setup.lateness + initial_.longest_lag() + Surprises::most_held + 1),
      residuals_(setup.model.nc),
      surprises_(watch_ ? watch_->capacity() : initial_.size()),
      unseen_(all_signals(history_)),
      manipulated_(setup.manipulated),
      gated_(setup.estimator.outliers),
      sparse_(setup.lateness > 0) {}

void Learner::restart() {
  if (watch_) watch_->restart();
  model_.restart(initial_);
  history_.clear();
  residuals_.clear();
  surprises_.restart();
  now_ = ahead_ = {};
  last_ = {};
  last_stands_ = false;
  unseen_ = all_signals(history_);
  input_effect_ = stride_ = 0;
  ahead_spread_ = lowest_ = highest_ = absent;
  bridged_run_ = still_run_ = 0;
}

bool Learner::warming() const { return model_.rows() < initial_.size() + warming_rows; }

// Predicting.

void Learner::gather(History::Index t, Row& row) const {
  row.t = t;
  row.measured = history_.regressor(model_.structure(), t, row.buffer);
  residuals_.complete(model_.structure(), row.buffer);
  row.x = std::span(row.buffer).first(model_.size());
}

void Learner::predict(Row& row) const {
  const Structure& structure = model_.structure();
  if (unseen_ != 0) [[unlikely]] {
    bool blind = (unseen_ & output_bit) != 0 && structure.na > 0;
    for (int signal = 1; const InputLags& lags : structure.inputs) {
      blind |= ((unseen_ >> signal++) & 1U) != 0 && lags.nb > 0;
    }
    row.prediction = {};
    if (blind) return;
  }
  row.prediction = model_.predict(row.x);
  if (row.measured || !known(row.prediction.spread)) return;

  const double inflation = bridging_inflation(row.t);
  row.prediction.spread *= inflation;
  row.prediction.limit *= inflation;
  History::Signals guessed = 0;
  for (int lag = 0; lag <= structure.longest_lag(); ++lag) {
    guessed |= history_.bridged(std::min(row.t - lag, history_.end() - 1));
  }
  // An input that moved unseen can move the output about as far as it has ever stepped.
  if ((guessed & all_signals(history_) & ~output_bit) != 0) row.prediction.limit += 2 * stride_;
  if (bridged_run_ > longest_gated_bridge && structure.na > 0) row.prediction.limit = HUGE_VAL;
}

// A bridged output lacks its own noise, which reaches sample t with the weight
//   g[0] = 1      g[k] = sum(i) a_i g[k - i] if y[t - k] is bridged, and else 0.
double Learner::bridging_inflation(History::Index t) const {
  const Structure& structure = model_.structure();
  if (structure.na == 0) return 1;
  RowBuffer theta;
  model_.coefficients(theta);
  const double* a = theta.data() + structure.first_output() - 1;
  std::array<double, longest_bridge + 1> g{1};
  double variance = 1;
  const auto depth = std::min<History::Index>(longest_bridge, history_.capacity() - 1);
  for (int k = 1; k <= depth; ++k) {
    if (history_.measured(t - k, 0)) continue;
    for (int i = 1; i <= std::min(k, structure.na); ++i) g[k] += a[i] * g[k - i];
    variance += g[k] * g[k];
  }
  return std::sqrt(variance);
}

void Learner::with_held_as_real(const Row& row, Row& real) const {
  const Structure& structure = model_.structure();
  real.t = row.t;
  std::ranges::copy(row.x, real.buffer.begin());
  real.x = std::span(real.buffer).first(row.x.size());
  real.measured = true;
  structure.for_each_term([&](int index, const Term& term) {
    const History::Index at = std::min(row.t - term.lag, history_.end() - 1);
    if (term.kind == Term::Kind::input) real.measured &= history_.measured(at, 1 + term.input);
    if (term.kind != Term::Kind::output || history_.measured(at, 0)) return;
    const auto held = std::ranges::find(surprises_.held(), at, &Surprises::Held::t);
    if (held == surprises_.held().end()) {
      real.measured = false;
    } else {
      real.buffer[index] = held->y;
    }
  });
  predict(real);
}

Prediction Learner::bet(const Row& row) const {
  if (!surprises_.pending() || surprises_.bet() == Surprise::spike) return row.prediction;
  Row real;
  with_held_as_real(row, real);
  const double error = surprises_.held().back().error;
  if (surprises_.bet() == Surprise::change) real.prediction.mean += error;
  real.prediction.spread = std::max(real.prediction.spread, std::abs(error));
  return real.prediction;
}

Interval Learner::calibrated(const Prediction& prediction, History::Index t) const {
  if (known(prediction.mean)) return {prediction.mean, prediction.spread * now_.factor()};
  // Before there is a model, the best guess is that nothing moves.
  return {(unseen_ & output_bit) == 0 ? history_.value(t - 1, 0) : absent};
}

Interval Learner::look_ahead() {
  Row row;
  gather(history_.end(), row);
  predict(row);
  last_ = bet(row);
  last_stands_ = row.measured && !surprises_.pending();

  Interval next = calibrated(last_, row.t);
  constexpr double normal_quantile = 1.96;
  if (input_effect_ > 0) {
    next.spread =
        std::sqrt(next.spread * next.spread + normal_quantile * normal_quantile * input_effect_);
  }
  ahead_spread_ = next.spread;
  next.spread *= ahead_.factor();
  return next;
}

// Keeping the lags.

void Learner::record(int signal, History::Index t, double value, bool measured) {
  const History::Signals bit = History::Signals{1} << signal;
  if ((unseen_ & bit) != 0) [[unlikely]] {
    // Take it to have stood there all along.
    unseen_ &= ~bit;
    const History::Index reach = watch_ ? StructureWatch::longest_lag : initial_.longest_lag();
    for (auto at = t - 1; at >= t - reach && !history_.measured(at, signal); --at) {
      history_.set(at, signal, value, false);
    }
  } else if (signal == 0 && bridged_run_ > 0 && !sparse_) {
    // The guesses end at a real value now: bend them towards it.
    const double miss = value - history_.value(t, 0);
    const auto reach =
        std::min<History::Index>({bridged_run_, longest_bridge, history_.capacity() - 1});
    for (int k = 1; k <= reach && !history_.measured(t - k, 0); ++k) {
      const double share = 1 - k / (bridged_run_ + 1.0);
      history_.set(t - k, 0, history_.value(t - k, 0) + share * miss, false);
    }
  }
  history_.set(t, signal, value, measured);
  if (signal != 0) return;
  bridged_run_ = 0;
  stride_ = std::max(stride_decay * stride_, std::abs(value - history_.value(t - 1, 0)));
  if (!(value >= lowest_)) lowest_ = value;
  if (!(value <= highest_)) highest_ = value;
}

void Learner::bridge_output(History::Index t, double guess) {
  bridged_run_ = std::min(bridged_run_, 1 << 30) + 1;
  if (!known(guess) || !known(lowest_)) return;
  // An unstable model left to itself must not run away.
  const double span = highest_ - lowest_;
  history_.set(t, 0, std::clamp(guess, lowest_ - span, highest_ + span), false);
}

void Learner::amend_input(int input, double value, bool measured) {
  if (!known(value)) return;
  record(1 + input, history_.end() - 1, value, measured);
  last_stands_ = false;
}

void Learner::skip(std::int64_t lost) {
  if (lost <= 0) return;
  last_stands_ = false;
  ahead_spread_ = absent;
  if (lost > longest_bridge) {
    const int reach = watch_ ? StructureWatch::longest_lag : initial_.longest_lag();
    for (std::int64_t k = 0; k < std::min<std::int64_t>(lost, reach); ++k) history_.push_held();
    unseen_ = all_signals(history_);
    surprises_.drop();
    residuals_.clear();
    return;
  }
  for (std::int64_t k = 0; k < lost; ++k) {
    history_.push_held();
    Row row;
    gather(history_.end() - 1, row);
    predict(row);
    bridge_output(row.t, row.prediction.mean);
    residuals_.push(0);
  }
}

// Learning.

Learner::Report Learner::step(double y, std::span<const double> inputs, bool frozen) {
  const History::Index t = history_.end();
  history_.push_held();
  for (int input = 0; input < static_cast<int>(inputs.size()); ++input) {
    if (input == manipulated_) continue;
    const bool acts_at_once = model_.structure().inputs[input].nk == 0;
    if (acts_at_once && inputs[input] != history_.value(t, 1 + input)) last_stands_ = false;
    if (known(inputs[input])) record(1 + input, t, inputs[input], !frozen);
  }

  Row row;
  gather(t, row);
  if (last_stands_) {
    row.prediction = last_;
  } else {
    predict(row);
  }
  last_stands_ = false;
  const Prediction prediction = bet(row);
  Report report{.expected = calibrated(prediction, t)};

  if (!known(y)) {
    bridge_output(t, row.prediction.mean);
    residuals_.push(0);
  } else if (frozen) {
    surprises_.drop();
    bridged_run_ = 0;
    record(0, t, y, false);
    residuals_.push(y - prediction.mean);
  } else {
    if (!idle(row, y)) score(prediction, y);
    take_output(row, y, report);
  }
  if (watch_ && !frozen && !surprises_.pending()) follow_search(report);
  return report;
}

Learner::Report Learner::supply_output(History::Index t, double y) {
  Row row;
  gather(t, row);
  predict(row);
  const Prediction prediction = bet(row);
  Report report{.expected = calibrated(prediction, t)};
  if (!model_.traits().bounded) now_.observe(y - prediction.mean, prediction.spread);
  still_run_ = 0;
  take_output(row, y, report);
  last_stands_ = false;
  return report;
}

bool Learner::idle(const Row& row, double y) {
  const double step = std::abs(y - history_.value(row.t - 1, 0));
  const bool still =
      step <= still_share_of_noise * row.prediction.spread &&
      std::abs(y - row.prediction.mean) <= idle_share_of_noise * row.prediction.spread;
  still_run_ = still ? std::min(still_run_, still_samples) + 1 : 0;
  return still_run_ > still_samples;
}

void Learner::score(const Prediction& prediction, double y) {
  if (!model_.traits().bounded) now_.observe(y - prediction.mean, prediction.spread);
  if (!known(ahead_spread_) || !known(prediction.mean)) return;
  const double moved = prediction.mean - last_.mean;
  if (moved == 0 && input_effect_ == 0) return;  // the two intervals are one
  input_effect_ += (moved * moved - input_effect_) / input_effect_memory;
  if (input_effect_ < rounding * prediction.spread * prediction.spread) {
    input_effect_ = 0;
    ahead_ = {};
  } else {
    ahead_.observe(y - last_.mean, ahead_spread_);
  }
}

void Learner::take_output(const Row& row, double y, Report& report) {
  if (surprises_.pending()) return weigh_held(row, y, report);
  const double error = y - row.prediction.mean;
  const double limit = gate(row.prediction);
  if (!gated_ || !(std::abs(error) > limit)) return accept(row, y, report);
  hold(row, row, y, report);
}

double Learner::gate(const Prediction& prediction) const {
  return prediction.limit * std::max(now_.factor(), 1.0) * surprises_.tolerance() +
         rounding * (highest_ - lowest_ + rounding * std::abs(highest_));
}

void Learner::hold(const Row& row, const Row& real, double y, Report& report) {
  surprises_.hold({row.t, y, y - real.prediction.mean, gate(real.prediction), real.measured},
                  real.x);
  bridge_output(row.t, row.prediction.mean);
  residuals_.push(0);
  report.surprising = true;
}

void Learner::weigh_held(const Row& row, double y, Report& report) {
  Row real;
  with_held_as_real(row, real);
  const auto outcome = surprises_.judge({y - row.prediction.mean, gate(row.prediction),
                                         y - real.prediction.mean, gate(real.prediction)});
  if (!outcome) return hold(row, real, y, report);
  release_held(*outcome, report);
  accept(*outcome == Surprise::spike ? row : real, y, report);
}

void Learner::release_held(Surprise outcome, Report& report) {
  report.changed = outcome == Surprise::change;
  for (int k = 0; const Surprises::Held& held : surprises_.held()) {
    const Regressor x = surprises_.row(k, model_.size());
    if (report.changed && k == 0) model_.loosen(held.t, x, held.y);
    ++k;
    if (outcome == Surprise::spike) {
      ++report.outliers;
      continue;
    }
    bridged_run_ = 0;
    if (held.t >= history_.begin()) record(0, held.t, held.y, true);
    if (!report.changed && std::abs(held.error) > largest_learnt_shock * held.limit) {
      ++report.outliers;
    } else if (held.learnable) {
      model_.learn(x, held.y);
    }
  }
  surprises_.settle(outcome);
}

void Learner::accept(const Row& row, double y, Report& report) {
  if (bridged_run_ > 0) {
    // `record` bends the guesses by how far this one is off.
    history_.set(row.t, 0, known(row.prediction.mean) ? row.prediction.mean : y, false);
  }
  record(0, row.t, y, true);
  surprises_.relax();
  if (row.measured && (still_run_ <= still_samples || !model_.traits().forgets)) {
    const Verdict verdict = model_.learn(row.x, y);
    report.surprising = verdict == Verdict::outlier;
    report.outliers += report.surprising ? 1 : 0;
    report.changed |= verdict == Verdict::change;
  }
  // The residual after learning is nearer the true noise than the prediction's error.
  if (model_.structure().nc > 0) residuals_.push(y - model_.predict(row.x).mean);
}

void Learner::follow_search(Report& report) {
  if (!model_.replacing()) {
    const Structure* better = watch_->advance(history_, model_.structure());
    if (better == nullptr) return;
    model_.replace(*better, history_, last_);
  }
  report.restructured = model_.catch_up(history_);
}

void Learner::serialize(Archive& archive) {
  if (watch_) archive(*watch_);
  archive(model_, history_, residuals_, surprises_, now_, ahead_);
  archive(last_.mean, last_.spread, last_.limit, ahead_spread_, input_effect_, last_stands_);
  archive(unseen_, stride_, lowest_, highest_, bridged_run_, still_run_);
  archive.require(bridged_run_ >= 0 && still_run_ >= 0 && !(lowest_ > highest_));
}

}  // namespace adaptd
