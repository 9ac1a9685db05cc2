// Random-walk coefficients:
//
//   C <- C + diag(drift / scale_i^2)
//
// so each term wanders by `drift` noise variances a sample. The scale is the column's recent
// reach, not its range: a loud start would otherwise slow the filter for ever.
#include "gaussian_filter.hpp"

namespace adaptd {
namespace {

constexpr double default_drift = 1e-3;
constexpr double reach_decay = 0.995;
constexpr double least_reach = 1e-3;  // of the range

class Kalman final : public GaussianFilter {
 public:
  Kalman(int capacity, double drift) : GaussianFilter(capacity), drift_(drift), reach_(capacity) {}

  std::unique_ptr<Estimator> clone() const override { return std::make_unique<Kalman>(*this); }

  void restart(const Structure& structure) override {
    GaussianFilter::restart(structure);
    std::ranges::fill(reach_, 0.0);
  }

  Lesson learn(Regressor x, double y) override {
    const Lesson lesson = absorb(x, y);
    noise_.limit_memory(longest_noise_memory);

    std::array<double, max_coefficients> direction{};
    for (int i = 0; i < factor_.size(); ++i) {
      const Column& column = factor_.column(i);
      if (column.range == 0) continue;
      reach_[i] = std::max(
          {std::abs(x[i] - column.origin), reach_decay * reach_[i], least_reach * column.range});
      direction[i] = 1 / reach_[i];
      factor_.drift(0, direction, drift_);
      direction[i] = 0;
    }
    return lesson;
  }

  void serialize(Archive& archive) override {
    GaussianFilter::serialize(archive);
    archive.fixed(std::span(reach_).first(factor_.size()));
  }

 private:
  double drift_;
  std::vector<double> reach_;
};

}  // namespace

std::unique_ptr<Estimator> make_kalman(const EstimatorSetup& setup) {
  return std::make_unique<Kalman>(setup.capacity, setup.spec.drift.value_or(default_drift));
}

}  // namespace adaptd
