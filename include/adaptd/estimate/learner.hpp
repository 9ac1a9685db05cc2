// Learns one plant from its samples in time: it keeps the lags, bridges what is missing, judges
// surprises, calibrates the intervals and, for `model: auto`, follows the structure search.
//
// A row is learnt only if every value in it was measured. Samples must come in order, and `skip`
// must tell of those that did not come. Nothing here allocates but construction and reading.
#pragma once

#include "adaptd/base/boxed.hpp"
#include "adaptd/estimate/calibration.hpp"
#include "adaptd/estimate/live_model.hpp"
#include "adaptd/estimate/structure_watch.hpp"
#include "adaptd/estimate/surprises.hpp"

namespace adaptd {

struct LearnerSetup {
  const ModelSpec& model;
  const EstimatorSpec& estimator;
  const SignalNames& names;
  int manipulated = -1;         ///< an input that is known only in the next sample
  History::Index lateness = 0;  ///< how many samples back an output may still be supplied
};

/// A prediction with its calibrated 95 % interval.
struct Interval {
  double mean = absent;
  double spread = absent;
};

class Learner {
 public:
  /// A gap whose length is not known.
  static constexpr std::int64_t unknown_gap = std::int64_t{1} << 40;

  struct Report {
    Interval expected;
    bool surprising = false;  ///< this sample was held back
    int outliers = 0;         ///< samples that have now proved to be outliers
    bool changed = false;
    bool restructured = false;
  };

  explicit Learner(const LearnerSetup& setup);

  /// Any value may be absent. With `frozen` nothing is learnt, now or later.
  Report step(double y, std::span<const double> inputs, bool frozen);
  /// The next sample's output with the inputs held. Call it after each step.
  Interval look_ahead();
  void skip(std::int64_t lost);
  /// Gives the last sample's value of one input, in hindsight or as a guess.
  void amend_input(int input, double value, bool measured);
  /// Gives the output of an earlier sample t.
  Report supply_output(History::Index t, double y);
  void restart();

  const LiveModel& model() const { return model_; }
  const History& history() const { return history_; }
  const Residuals& residuals() const { return residuals_; }
  bool warming() const;
  double calibration() const { return now_.factor(); }
  int suggested_decimation() const { return watch_ ? watch_->suggested_decimation() : 1; }

  void serialize(Archive& archive);

 private:
  /// One sample's regressor and prediction, as the history has them.
  struct Row {
    History::Index t = 0;
    RowBuffer buffer;
    Regressor x;
    bool measured = false;
    Prediction prediction;
  };

  Learner(const LearnerSetup& setup, Boxed<StructureWatch> watch);

  void gather(History::Index t, Row& row) const;
  void predict(Row& row) const;
  double bridging_inflation(History::Index t) const;
  void with_held_as_real(const Row& row, Row& real) const;
  Prediction bet(const Row& row) const;
  Interval calibrated(const Prediction& prediction, History::Index t) const;

  void record(int signal, History::Index t, double value, bool measured);
  void bridge_output(History::Index t, double guess);
  void take_output(const Row& row, double y, Report& report);
  double gate(const Prediction& prediction) const;
  void hold(const Row& row, const Row& real, double y, Report& report);
  void weigh_held(const Row& row, double y, Report& report);
  void release_held(Surprise outcome, Report& report);
  void accept(const Row& row, double y, Report& report);
  bool idle(const Row& row, double y);
  void score(const Prediction& prediction, double y);
  void follow_search(Report& report);

  Boxed<StructureWatch> watch_;
  Structure initial_;
  LiveModel model_;
  History history_;
  Residuals residuals_;
  Surprises surprises_;
  Calibration now_;
  Calibration ahead_;

  Prediction last_;               ///< what `look_ahead` found, before calibration
  double ahead_spread_ = absent;  ///< the same, allowing for inputs that move
  double input_effect_ = 0;       ///< mean square of what their moves added to the prediction
  bool last_stands_ =
      false;  ///< `last_` is the coming sample's prediction, if no input acts at once

  History::Signals unseen_ = 0;  ///< not measured since the start or a long gap
  double stride_ = 0;            ///< the output's largest recent step
  double lowest_ = absent;       ///< of the output
  double highest_ = absent;
  int bridged_run_ = 0;  ///< outputs guessed since the last real one
  int still_run_ = 0;    ///< outputs that repeated the one before
  int manipulated_;
  bool gated_;
  bool sparse_;
};

}  // namespace adaptd
