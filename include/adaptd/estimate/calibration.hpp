#pragma once

#include <algorithm>
#include <cmath>

#include "adaptd/base/archive.hpp"

namespace adaptd {

/// The factor by which a model's 95 % interval must be widened to cover 95 % of real errors,
/// which are seldom Gaussian. It rises on a miss and falls on a hit, by steps in the ratio 19 to 1.
/// So over n samples the coverage is off by at most ln(factor's change) / (n step), whatever the
/// errors are.
class Calibration {
 public:
  double factor() const { return factor_; }

  void observe(double error, double spread) {
    if (!(spread > 0)) return;
    const bool missed = std::abs(error) > factor_ * spread;
    factor_ = std::clamp(factor_ * (1 + step_ * (missed ? 0.95 : -0.05)), narrowest, widest);
    step_ += (last_step - step_) / settling;
  }

  void serialize(Archive& archive) { archive(factor_, step_); }

 private:
  static constexpr double first_step = 0.15;
  static constexpr double last_step = 0.03;
  static constexpr double settling = 600;  // samples
  static constexpr double narrowest = 0.05;
  static constexpr double widest = 30;

  double factor_ = 1;
  double step_ = first_step;
};

}  // namespace adaptd
