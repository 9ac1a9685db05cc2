// Keeps a plant's History whole: every value that was not measured gets a reasonable guess.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "adaptd/estimate/history.hpp"

namespace adaptd {

/// The values that a signal has taken.
struct Span {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  bool holds(double value) const { return value >= low && value <= high; }
  /// Negative before the first value.
  double width() const { return high - low; }
  /// How far outside the value lies.
  double excess(double value) const { return std::max(low - value, value - high); }
  void serialize(Archive& archive);
};

class Lags {
 public:
  /// After a longer gap the lags start afresh.
  static constexpr int longest_bridge = 32;

  /// No model will reach back further than `reach`.
  Lags(int inputs, History::Index capacity, int reach);

  const History& history() const { return history_; }
  const Span& span(int signal) const { return spans_[signal]; }
  /// The output's largest recent step.
  double stride() const { return stride_; }
  /// Outputs guessed since the last real one.
  int bridged_run() const { return bridged_run_; }
  bool seen(int signal) const { return ((unseen_ >> signal) & 1U) == 0; }
  /// Whether every signal that the structure uses has come since the start or the last break.
  bool serves(const Structure& structure) const { return unseen_ == 0 || has_seen_all(structure); }

  /// Opens a sample with every signal held, and returns its index.
  History::Index open() {
    history_.push_held();
    return history_.end() - 1;
  }
  /// A real value. Unless it is `learnable` it serves only to predict.
  void record(int signal, History::Index t, double value, bool learnable);
  /// Before a real output ends a run of guesses: bends them by its distance from its prediction.
  void bend_guesses(History::Index t, double miss);
  void guess_output(History::Index t, double guess);
  /// So many samples are missing that nothing joins across them.
  void break_off(std::int64_t lost);
  void restart();

  /// How much less sure a prediction of sample t is for its guessed outputs. `a` is a_1 to a_na.
  double inflation(History::Index t, std::span<const double> a) const;
  bool guesses_an_input(History::Index t, const Structure& structure) const;

  void serialize(Archive& archive);

 private:
  bool has_seen_all(const Structure& structure) const;
  History::Signals every_signal() const {
    return ~History::Signals{0} >> (64 - history_.signals());
  }

  History history_;
  std::vector<Span> spans_;
  History::Signals unseen_;
  double stride_ = 0;
  int bridged_run_ = 0;
  int reach_;
};

}  // namespace adaptd
