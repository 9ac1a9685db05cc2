// Samples that the model cannot explain, held back until the next ones show what they were.
//
// A surprising output is a spike of the sensor (the plant never went there), a shock (it did,
// once) or the start of a change (it goes on erring). The next sample tells them apart: it fits
// the lags without the surprise, the lags with it, or neither. Until then a prediction must bet,
// and it bets on what earlier surprises of that size turned out to be.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "adaptd/estimate/estimator.hpp"
#include "adaptd/estimate/history.hpp"

namespace adaptd {

enum class Surprise : std::uint8_t { spike, shock, change };

class Surprises {
 public:
  /// A longer run of wild samples is a change.
  static constexpr int most_held = 3;

  struct Held {
    History::Index t = 0;
    double y = 0;
    double error = 0;  ///< with the earlier held samples taken as real
    double limit = 0;
    bool learnable = false;  ///< all of its regressor was measured

    void serialize(Archive& archive);
  };

  explicit Surprises(int capacity) : rows_(most_held * capacity), capacity_(capacity) {}

  bool pending() const { return count_ > 0; }
  std::span<const Held> held() const { return std::span(held_).first(count_); }
  std::span<const double> row(int k, int size) const {
    return std::span(rows_).subspan(k * capacity_, size);
  }
  Surprise bet() const { return bet_; }

  /// How much wider than the model's limit the gate must be for this plant's heavy tails.
  double tolerance() const { return tolerance_; }
  void relax() { tolerance_ += (1 - tolerance_) * tolerance_decay; }

  /// `x` takes the earlier held samples as real.
  void hold(const Held& sample, Regressor x);

  /// The next sample's errors, if the held ones were spikes and if they were real.
  struct Evidence {
    double if_spikes;
    double spikes_limit;
    double if_real;
    double real_limit;
  };
  /// What the held samples were, or nothing if this one must be held too.
  std::optional<Surprise> judge(const Evidence& next);

  /// Remembers the outcome and lets go of the held samples.
  void settle(Surprise outcome);
  void drop() { count_ = 0; }
  /// Forgets earlier surprises too.
  void restart();

  void serialize(Archive& archive);

 private:
  static constexpr double tolerance_decay = 1e-3;

  /// The sizes of one kind of surprise, as a log-normal law.
  struct Sizes {
    double count = 0;
    double mean = 0;
    double variance = 0;

    void observe(double log_size);
    double score(double log_size) const;
    void serialize(Archive& archive);
  };

  Surprise likeliest(double error) const;

  std::array<Held, most_held> held_{};
  std::vector<double> rows_;
  std::array<Sizes, 3> sizes_{};
  double tolerance_ = 1;
  int capacity_;
  int count_ = 0;
  Surprise bet_ = Surprise::spike;
};

}  // namespace adaptd
