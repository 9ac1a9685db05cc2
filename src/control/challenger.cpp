#include "adaptd/control/challenger.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "adaptd/control/seeds.hpp"

namespace adaptd::control {
namespace {

// The attempts of a round, in order.
constexpr int first_scan = 2;
constexpr int far_scan = first_scan + max_order;
constexpr int first_load_scan = far_scan + 1;

constexpr int most_passes = 8;
constexpr int least_scan_rows = 10;
constexpr int least_sudden_scan_rows = 48;
constexpr int least_reorder_rows = 150;
constexpr int least_far_rows = 200;
constexpr int far_stride = (lags_searched - scanned_lags) / 2;
/// A seed takes one of these lags, unless the model in force suggests one.
constexpr std::array<double, 3> seed_lags{12, 30, 5};
constexpr int round_kinds = 4 * seed_lags.size();

// Margins, in -2 log likelihood.
constexpr double least_margin = 5;
constexpr double sudden_margin = 10;
constexpr double unprompted_margin = 30;
constexpr double coefficient_cost = 8;         // of one more
constexpr double sudden_coefficient_cost = 4;  // of each that is fitted anew
constexpr double gain_cost = 20;               // of a factor e, where the change is risky
constexpr double worthwhile_saving = 1.5;
constexpr double most_margin = 100;
constexpr double never = std::numeric_limits<double>::infinity();
/// A step often saves more than it promises, because fewer rows then pass for loads.
constexpr double optimism = 8;

// Ratios of a candidate's response to the holder's.
constexpr double steep_fall = 0.6;
constexpr double least_reversal = 0.2;
constexpr double least_ratio = 0.05;  // all below it cost alike

// Relative deviations.
constexpr double doubtful = 0.2;  // such a model does not replace a trusted one
constexpr double clear_rise = 0.04;
constexpr double unprompted_doubt = 0.1;  // keeps such a gain from being reported as determined

// Work, in units of about a nanosecond.
constexpr int pass_work = 1200;
constexpr int solve_work = 25;  // for each coefficient
constexpr int most_credit = 1'000'000;

/// How the response of `model` compares with that of `base`, when that has risen.
double response_ratio(const LoopModel& model, const LoopModel& base) {
  const Response response = base.step_response();
  const int rise = rise_time(response) - 1;
  const int same_time = rise + base.paths[0].lag - model.paths[0].lag;
  return model.step_response()[std::clamp(same_time, 0, response_steps - 1)] / response[rise];
}

}  // namespace

Challenger::Challenger(int paths, bool sudden) : sudden_(sudden), pass_(paths), appraised_(paths) {}

void Challenger::abandon() {
  stage_ = Stage::between;
  passes_ = 0;
}

void Challenger::start_round() {
  abandon();
  attempt_ = 0;
}

int Challenger::scanned_path() const {
  return attempt_ < first_scan ? -1 : std::max(0, attempt_ - first_load_scan + 1);
}

bool Challenger::wants_seed(const Contest& contest) const {
  if (sudden_ || scanned_path() < 0) return false;
  const bool higher = scanned_path() == 0 && order(contest) > contest.holder.model().order;
  return higher || attempt_ == far_scan || round_ % 2 == 0;
}

/// A seed's first pass finds a delay for its poles, and the second moves both.
bool Challenger::scans() const { return scanned_path() >= 0 && passes_ < (seeded() ? 2 : 1); }

int Challenger::order(const Contest& contest) const {
  if (sudden_ || scanned_path() != 0) return pass_.candidate().model().order;
  return contest.given.order.value_or(attempt_ == far_scan ? 1 : attempt_ - first_scan + 1);
}

int Challenger::first_lag(const Contest& contest, int p) const {
  if (contest.given.lag[p]) return *contest.given.lag[p];
  if (attempt_ == far_scan) return far_stride * (1 + round_ % 2);
  // A long delay is searched around, but a seed makes sure that it is not a short one.
  const int held = contest.holder.model().paths[p].lag;
  if (held < far_stride || round_ % 4 == 0) return 0;
  return std::min(held - scanned_lags / 2, lags_searched - scanned_lags);
}

bool Challenger::worth_starting(const Contest& contest) const {
  if (sudden_ && gain_only()) return true;
  const Step rows = contest.record.end() - contest.from;
  if (attempt_ == far_scan && (contest.trusted || contest.given.lag[0] || rows < least_far_rows))
    return false;
  return (!gain_only() && scanned_path() != 0) || contest.record.last_prompt() >= contest.from;
}

LoopModel Challenger::first_model(const Contest& contest) const {
  const LoopModel& holder = contest.holder.model();
  if (!seeded()) return holder;
  const double lag = seed_lags[round_ / 2 % seed_lags.size()];
  if (scanned_path() == 0) {
    const bool time_scale_known = contest.holder.uncertainty < doubtful && round_ % 4 != 2;
    const double share = rise_time(holder.step_response()) / (order(contest) + 1.0);
    return with_equal_lags(holder, order(contest), time_scale_known ? share : lag);
  }
  return contest.given.order ? holder : with_lag_for(holder, scanned_path(), lag);
}

Freedom Challenger::freedom(const Contest& contest, int order) const {
  const auto& excited = pass_.tally().excited;
  Freedom result{excited[0] && !(seeded() && passes_ == 0), excited, {}};
  const LoopModel& holder = contest.holder.model();
  if (result.dynamics && contest.trusted && order == holder.order) result.prior = PolePrior(holder);
  return result;
}

Challenger::Outcome Challenger::work(const Contest& contest, int budget) {
  outcome_ = {};
  credit_ = std::min(credit_, 0) + budget;
  while (credit_ > 0 && !outcome_.round_over) {
    if (stage_ == Stage::between) {
      start_pass(contest);
    } else if (stage_ == Stage::scanning) {
      scan_lag(contest);
    } else if (pass_.finished(contest.record)) {
      end_pass(contest);
    } else {
      credit_ -= pass_.take_row(contest.record);
    }
  }
  return outcome_;
}

void Challenger::start_pass(const Contest& contest) {
  if (!worth_starting(contest)) return end_attempt(contest);

  if (passes_ == 0) seeded_ = wants_seed(contest);
  PassOptions options{.contested = passes_ > 0 && !scans(), .every_row = sudden_ && gain_only()};
  if (scans()) {
    options.measured = round_ % 4 == 1;
    options.scanned = scanned_path();
    options.first_lag = first_lag(contest, options.scanned);
  }
  Observer holder = contest.holder.observer;
  holder.restart(!contest.trusted);
  pass_.start(holder, passes_ == 0 ? first_model(contest) : proposed_, contest.from, options);
  stage_ = Stage::passing;
  credit_ -= pass_work;
}

void Challenger::end_pass(const Contest& contest) {
  credit_ -= pass_work;
  const Tally& tally = pass_.tally();
  if (passes_ == 0) previous_advantage_ = absent;
  if (scans()) {
    if (!tally.excited[scanned_path()] || tally.rows < least_scan_rows) return end_attempt(contest);
    stage_ = Stage::scanning;
    next_lag_ = 0;
    best_saving_ = absent;
    return;
  }

  const LoopModel& model = pass_.candidate().model();
  double advantage = tally.advantage - freedom(contest, model.order).prior.cost(model);
  if (!known(advantage)) return end_attempt(contest);
  if (passes_ == 0) {
    if (!gain_only() && tally.excited[0]) check_holder(contest);
  } else if (advantage < previous_advantage_ - worthwhile_saving) {
    return try_next(contest, halfway(model, previous_));
  } else {
    if (wins(contest, advantage)) advantage = 0;
    previous_ = model;
    previous_advantage_ = advantage;
  }

  const Sensitivities& equations = pass_.sensitivities();
  const auto step = gain_only() ? equations.rescale(model)
                                : equations.fit(model, model, freedom(contest, model.order));
  // The first steps from a rough start may lead to a credible model.
  const double needed = std::min(margin(contest), most_margin);
  const bool promising = step && step->saving > worthwhile_saving &&
                         (gain_only() || advantage + optimism * step->saving > needed);
  promising ? try_next(contest, step->model) : end_attempt(contest);
}

void Challenger::scan_lag(const Contest& contest) {
  const int p = scanned_path();
  const LoopModel& model = pass_.candidate().model();
  LoopModel shape = model;
  shape.order = order(contest);
  const Freedom free = freedom(contest, shape.order);
  Path& path = shape.paths[p];
  path.lag = pass_.sensitivities().first_lag() + next_lag_;
  const auto taps = contest.given.taps[p];
  // A low order with many taps can mimic a higher one for smooth inputs, and for those only.
  const int most_taps = taps.value_or(p == 0 ? std::max(shape.order, 2) : max_taps);
  for (path.taps = taps.value_or(1); path.taps <= most_taps; ++path.taps) {
    credit_ -= solve_work * shape.size();
    const auto proposal = pass_.sensitivities().fit(model, shape, free);
    if (!proposal) continue;
    const double saving = proposal->saving - coefficient_cost * path.taps;
    if (saving <= best_saving_) continue;
    best_saving_ = saving;
    proposed_ = proposal->model;
  }
  if (!contest.given.lag[p] && ++next_lag_ + max_taps <= scanned_lags) return;
  known(best_saving_) ? try_next(contest, proposed_) : end_attempt(contest);
}

/// The candidate is the holder's own model, which more rows may have made more certain.
void Challenger::check_holder(const Contest& contest) {
  surprises_ = pass_.tally().surprises / std::max(1.0, 1.0 * pass_.tally().rows);
  if (!appraise(contest) || appraised_.uncertainty >= contest.holder.uncertainty) return;
  appraised_.observer = contest.holder.observer;
  contest.holder = appraised_;
}

bool Challenger::wins(const Contest& contest, double advantage) {
  if (!(advantage > margin(contest)) || !appraise(contest)) return false;
  const double allowed = std::max(doubtful, contest.holder.uncertainty);
  if (contest.trusted && !(appraised_.uncertainty < allowed)) return false;
  contest.holder = appraised_;
  outcome_.replaced = true;
  outcome_.reshaped |= !gain_only();
  return true;
}

/// Likelihood alone would let through models that fit badly in a way that is safe for the fit and
/// not for the loop.
bool Challenger::credible(const Contest& contest, double ratio) const {
  const Tally& tally = pass_.tally();
  const LoopModel& model = pass_.candidate().model();
  const LoopModel& holder = contest.holder.model();
  const auto explains = [&](int share) {
    return tally.surprises <= 1 + tally.holder_surprises / share;
  };
  if (gain_only() && !tally.excited[0]) {
    // A load that keeps moving also looks like a higher gain, but stays surprising.
    return ratio > 1 && explains(3) &&
           pass_.sensitivities().gain_variance(model) < clear_rise * clear_rise;
  }
  if (model.order != holder.order && tally.rows < least_reorder_rows) return false;
  // A lower order is for saying the same more simply. A higher one can stand in for any.
  const bool alike =
      std::abs(ratio - 1) < doubtful && model.paths[0].lag <= holder.paths[0].lag + max_order;
  if (model.order < holder.order && !alike) return false;
  // A wrong sign ends at a limit, where nothing more is learnt. Only a plain reversal is believed.
  if (ratio < 0 || model.step_response().back() * holder.step_response().back() < 0) {
    return gain_only() && ratio < -least_reversal && explains(4);
  }
  // A model of the wrong shape errs least by expecting nothing of the input.
  return ratio > steep_fall || explains(2);
}

double Challenger::margin(const Contest& contest) const {
  const Tally& tally = pass_.tally();
  const LoopModel& model = pass_.candidate().model();
  // A simpler model may win by its simplicity, but not on less evidence.
  const int extra = model.size() - contest.holder.model().size();
  double sum = coefficient_cost * (tally.rows < contest.holder.rows ? std::max(extra, 0) : extra);
  if (!contest.trusted) return sum + least_margin;

  const double ratio = response_ratio(model, contest.holder.model());
  if (!credible(contest, ratio)) return never;
  if (gain_only() && !tally.excited[0]) return unprompted_margin + gain_cost * std::log(ratio);
  // A model that expects less of a move makes the moves larger.
  sum -= gain_cost * std::log(std::clamp(ratio, least_ratio, 1.0));
  if (!sudden_) return sum + least_margin;
  // The first sign of a load step is a surprise that any change of the model may chance to fit.
  sum += tally.best_row + sudden_margin;
  return sum + (gain_only() ? 0 : sudden_coefficient_cost * model.size());
}

/// Makes an Estimate of the candidate. What the pass says nothing about is the holder's.
bool Challenger::appraise(const Contest& contest) {
  credit_ -= pass_work;
  const LoopModel& model = pass_.candidate().model();
  const Sensitivities& equations = pass_.sensitivities();
  const bool prompted = pass_.tally().excited[0];
  appraised_ = contest.holder;
  appraised_.observer = pass_.candidate();
  if (gain_only()) {
    const double doubt = prompted ? 0 : unprompted_doubt * unprompted_doubt;
    appraised_.rescale(gain_ratio(model, contest.holder.model()),
                       equations.gain_variance(model) + doubt);
  } else {
    if (prompted) appraised_.rows = pass_.tally().rows;
    if (!prompted && model.order > contest.holder.model().order) {
      appraised_.add_cancelled_pole(model.a[0] - contest.holder.model().a[0]);
    }
    const Freedom free = freedom(contest, model.order);
    if (!equations.covariance(model, free, appraised_.covariance)) return false;
  }
  appraised_.assess();
  return true;
}

void Challenger::try_next(const Contest& contest, const LoopModel& model) {
  // If a few steps do not mend the model in force, another structure may.
  if (++passes_ == (scanned_path() < 0 && !sudden_ ? most_passes / 2 : most_passes))
    return end_attempt(contest);
  proposed_ = model;
  stage_ = Stage::between;
}

void Challenger::end_attempt(const Contest& contest) {
  abandon();
  const bool one_order = sudden_ || contest.given.order;
  attempt_ = one_order && attempt_ == first_scan ? far_scan : attempt_ + 1;
  int attempts = sudden_ ? far_scan : first_load_scan + contest.record.paths() - 1;
  if (sudden_ && contest.record.end() - contest.from < least_sudden_scan_rows)
    attempts = first_scan;
  if (attempt_ < attempts) return;
  attempt_ = 0;
  round_ = (round_ + 1) % round_kinds;
  outcome_.round_over = true;
}

void Challenger::serialize(Archive& archive) {
  archive.choice(stage_, Stage::scanning);
  archive(round_, attempt_, passes_, seeded_, credit_, pass_, proposed_, next_lag_, best_saving_,
          previous_, previous_advantage_, surprises_);
  const auto below = [](int value, int end) { return 0 <= value && value < end; };
  archive.require(below(attempt_, first_load_scan + pass_.sensitivities().paths() - 1) &&
                  below(round_, round_kinds) && below(passes_, most_passes) &&
                  below(next_lag_, scanned_lags) && std::abs(1.0 * credit_) < most_credit);
  archive.require(stage_ != Stage::scanning || scans());
}

}  // namespace adaptd::control
