#include "gaussian_filter.hpp"

namespace adaptd {

void GaussianFilter::restart(const Structure& structure) {
  factor_.restart(structure.size(), structure.offset);
  noise_ = {};
  leverage_ = {};
}

Prediction GaussianFilter::predict(Regressor x) const {
  if (factor_.rows() == 0) return {};
  const auto [mean, inflation] = factor_.predict(x);
  return noise_.predict(mean[0], inflation[0]);
}

void GaussianFilter::loosen(Regressor x, double y) {
  // Any coefficient may have jumped by enough to explain the error over a part of its range.
  constexpr double parts = 4;
  constexpr double widest = 1e10;  // without noise
  const double jump = parts * (y - factor_.predict(x).mean[0]);
  if (!(jump * jump > noise_.variance())) return;
  factor_.jump_each(0, 0, factor_.size(), std::min(jump * jump / noise_.variance(), widest));
}

void GaussianFilter::coefficients(std::span<double> theta) const {
  factor_.coefficients(Lanes<1>::all(1), theta);
}

Belief GaussianFilter::describe(Detail /*detail*/) const {
  Belief belief;
  belief.memory = leverage_.memory(factor_.size(), static_cast<double>(factor_.rows()));
  if (!known(noise_.variance())) return belief;
  belief.covariance = factor_.covariance(0);
  for (double& entry : belief.covariance) entry *= noise_.variance();
  return belief;
}

void GaussianFilter::serialize(Archive& archive) { archive(factor_, noise_, leverage_); }

}  // namespace adaptd
