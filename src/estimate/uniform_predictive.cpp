// How far a minimax fit may be from the truth, and so what it expects of the next row.
#include "uniform_fit.hpp"

namespace adaptd::uniform {
namespace {

/// Below this leverage the error of the coefficients hardly shows beside the noise.
constexpr double dense_leverage = 0.05;

}  // namespace

double MinimaxFit::spacing() const {
  const auto rows = static_cast<double>(std::max<std::int64_t>(surplus(), 1));
  return std::max({width_ / rows, edge_ / edge_rows(), rounding_});
}

// The fit is too narrow by one spacing for each coefficient, and one for the half-width itself.
double MinimaxFit::expected_width() const {
  if (bound_ >= width_ && bound_ > 0) return bound_;
  return width_ + (coverage_.rank() + 1) * spacing();
}

// The usual error of a prediction, in half-widths, under uniform noise. It is the leverage itself
// where few rows have been, and grows with its root where x lies beyond them all.
double MinimaxFit::reach(double leverage) const {
  const double usual = (coverage_.rank() + 1.0) / static_cast<double>(rows() + 1);
  return std::max({usual, std::sqrt(usual * leverage), std::min(leverage, std::sqrt(leverage))});
}

// By how much a good row may pass the bound.
double MinimaxFit::margin(double leverage) const {
  if (std::isinf(leverage)) return HUGE_VAL;
  constexpr double widest = 6;  // ten deviations of least squares, which is no better than this fit
  const double reaches = spacings_to_surprise() / (coverage_.rank() + 1);
  const double half_widths = std::min(reaches * reach(leverage), widest * std::sqrt(leverage));
  return std::max(spacings_to_surprise() * spacing(), half_widths * expected_width());
}

bool MinimaxFit::rejects(Regressor x, double error) const {
  Row row;
  centre(x, row);
  return mature() && std::abs(error) > half_width() + margin(coverage_.leverage(row));
}

Prediction MinimaxFit::interval(double mean, double leverage) const {
  if (surplus() < 1 && bound_ == 0) return {.mean = mean};
  // The 95 % point of the noise plus a Gaussian error of the coefficients, to within 5 %.
  constexpr double widest_shown = 1e6;  // the leverage of a wholly new direction is arbitrary
  const double error = 1.96 * reach(std::min(leverage, widest_shown));
  const double spread = expected_width() * std::sqrt(0.95 * 0.95 + error * error);
  // A spike of three half-widths errs by at least two. Lesser surprises are judged in `examine`.
  constexpr double half_widths_to_surprise = 1.9;
  const double limit = half_widths_to_surprise * half_width() + margin(leverage);
  return {mean, spread, mature() ? limit : HUGE_VAL};
}

// Whether each value is no further from those seen than they are from each other.
bool MinimaxFit::familiar(Regressor x) const {
  double excess = 0;
  for (int j = 0; j < size_; ++j) {
    const auto [low, high] = extents_[j];
    excess = std::max(excess, std::abs(2 * x[j] - low - high) - 3 * (high - low));
  }
  return excess == 0;
}

Prediction MinimaxFit::predict(Regressor x) const {
  if (settled_ && familiar(x)) return {mean(x), usual_.spread, usual_.limit};
  if (rows_ == 0) return {};
  Row row;
  centre(x, row);
  return interval(mean(x), coverage_.leverage(row));
}

void MinimaxFit::update_shortcuts() {
  // A row that frees a column, or shows a sparse direction, matters whatever its error.
  const bool covered = coverage_.rank() == size_ && !solving_ && sparsest_ < 1;
  calm_ = covered ? std::max(width_ - std::max(slackest_, edge_), rounding_) : 0;
  settled_ = covered && sparsest_ < dense_leverage;
  if (settled_) usual_ = interval(0, 0);
}

}  // namespace adaptd::uniform
