// The lanes are weighted by Bayes' rule, with a little weight always left to each:
//
//   w[lane] <- w[lane] likelihood(error[lane]) / total + share
//
// Three things go beyond that. After a change each lane tries one account of it. A lane that has
// fallen behind is revived from the best, so a long memory starts again at the change. And the
// Stacker corrects the weights for the squared error, which is what users see.
#include "bank.hpp"

#include "adaptd/estimate/factor.hpp"
#include "adaptd/estimate/noise_level.hpp"
#include "leverage.hpp"
#include "marginals.hpp"
#include "stacker.hpp"

namespace adaptd {
namespace {

using Values = Lanes<bank_lanes>;

using Jump = Lane::Jump;
using Extra = Lane::Extra;

// The steady lane is never loosened or revived: if a change proves false, nothing is lost.
constexpr int steady_lane = 0;

constexpr int rows_between_drifts = 4;  // random walks add up, so they can be applied in lumps
constexpr double input_drift = 0.3;     // noise variances a sample, over a column's range
constexpr double output_drift = 0.02;

constexpr double share = 1e-5;  // of the weight, to each lane at each step
constexpr double noise_memory = 250;
constexpr double recent_memory = 50;
constexpr double widest_error = 30;  // variances; more would make the noise level forget itself

// A lane's likelihood goes only part of the way from the mixture's variance to its own. Otherwise
// a burst of noise would favour whichever lane is least sure.
constexpr double own_noise_share = 0.5;
constexpr double own_inflation_share = 0.75;

// Page's test on how much worse than the best a lane errs, in noise variances.
constexpr double excused_lag = 0.15;
constexpr double largest_lag = 20;
constexpr double lag_to_revive = 25;

// A spike among the first samples passes the gate. The noise level must soon forget it, or more
// would follow, so its memory grows with the number of rows.
constexpr double first_noise_memory = 8;
constexpr double noise_memory_growth = 0.2;

/// The coefficients from `first` to `last - 1`.
std::uint64_t members(int first, int last) {
  return first < last ? ~std::uint64_t{0} >> (64 - (last - first)) << first : 0;
}

class Bank final : public Estimator {
 public:
  Bank(const LaneTable& lanes, int capacity) : factor_(capacity), lanes_(lanes) {
    const auto flattens = [](const Lane& lane) { return lane.flatten < 1; };
    rows_between_extras_ = std::ranges::any_of(lanes, flattens) ? 1 : rows_between_drifts;
  }

  std::unique_ptr<Estimator> clone() const override { return std::make_unique<Bank>(*this); }

  void restart(const Structure& structure) override {
    factor_.restart(structure.size(), structure.offset);
    for (int lane = 0; lane < bank_lanes; ++lane) {
      const double memory = lanes_[lane].memory * structure.size();
      factor_.set_time_update(lane, memory / (1 + memory),
                              structure.offset ? lanes_[lane].offset_drift : 0);
    }
    first_input_ = structure.first_input(0);
    first_noise_ = structure.first_noise();
    weights_ = blend_ = Values::all(1.0 / bank_lanes);
    lag_ = own_variance_ = {};
    stacker_ = {};
    noise_ = {};
    leverage_ = {};
    recent_variance_ = 0;
  }

  Prediction predict(Regressor x) const override {
    if (factor_.rows() == 0) return {};
    const auto [means, inflations] = factor_.predict(x);
    const double mean = means.dot(blend_);
    Values doubt;  // lanes that disagree widen the interval
    for (int lane = 0; lane < bank_lanes; ++lane)
      doubt[lane] = (means[lane] - mean) * (means[lane] - mean);
    const double between = noise_.sum > 0 ? doubt.dot(weights_) / noise_.variance() : 0;
    return noise_.predict(mean, inflations.dot(weights_) + between);
  }

  Lesson learn(Regressor x, double y) override {
    const Expectation<bank_lanes> expected = factor_.learn(x, y, noise_.variance());
    const double predicted = expected.mean.dot(blend_);
    const double inflation = expected.inflation.dot(weights_);
    if ((factor_.rows() & (rows_between_extras_ - 1)) == 0) apply_extras();
    if (inflation < unexplored_inflation) {
      weigh(expected, y, inflation);
      follow_noise(y - predicted, inflation);
    }
    return {.predicted = predicted};
  }

  void loosen(Regressor x, double y) override {
    const int best = best_lane();
    const double variance = jump_variance(y - factor_.predict(x).mean[best], noise_);
    if (variance == 0) return;
    for (int lane = 0; lane < bank_lanes; ++lane) {
      if (lane != steady_lane) revive(best, lane);
    }
    constexpr double half_range = 4;  // a term seldom spans its column's whole range
    const int first = factor_.has_offset() ? 1 : 0;
    for (int lane = 0; lane < bank_lanes; ++lane) {
      const Jump jump = lanes_[lane].jump;
      if (lane != steady_lane) factor_.jump_each(lane, 0, first, variance);
      if (jump == Jump::gain)
        factor_.jump_together(lane, first_input_, first_noise_,
                              gain_jump_variance(noise_, factor_.column(factor_.size()).range));
      if (jump == Jump::inputs)
        factor_.jump_each(lane, first_input_, first_noise_, half_range * variance);
      if (jump == Jump::all) factor_.jump_each(lane, first, factor_.size(), half_range * variance);
    }
    weights_ = Values::all(1.0 / bank_lanes);
    blend_ = stacker_.corrected(weights_);
  }

  double noise() const override { return std::sqrt(noise_.variance()); }

  void coefficients(std::span<double> theta) const override { factor_.coefficients(blend_, theta); }

  Belief describe(Detail /*detail*/) const override {
    Belief belief;
    belief.memory = leverage_.memory(factor_.size(), static_cast<double>(factor_.rows()));
    for (int lane = 0; lane < bank_lanes; ++lane)
      belief.hypotheses.push_back({lanes_[lane].name, weights_[lane]});
    if (known(noise_.variance())) belief.covariance = mixture_covariance();
    return belief;
  }

  void serialize(Archive& archive) override {
    archive(factor_, weights_, blend_, lag_, own_variance_, stacker_, noise_, leverage_,
            recent_variance_);
  }

 private:
  int best_lane() const {
    return static_cast<int>(std::ranges::max_element(weights_.values) - weights_.values.begin());
  }

  void revive(int from, int lane) {
    factor_.copy_lane(from, lane);
    own_variance_[lane] = own_variance_[from];
    lag_[lane] = 0;
  }

  void weigh(const Expectation<bank_lanes>& expected, double y, double inflation) {
    const double mixture = expected.mean.dot(weights_);
    const double recent = recent_variance_;
    Values distance;
    Values misfit;  // the squared error in the lane's own terms
    Values posterior;
    for (int lane = 0; lane < bank_lanes; ++lane) {
      const double error = y - expected.mean[lane];
      const double noise = recent + own_noise_share * (own_variance_[lane] - recent);
      const double widening =
          inflation + own_inflation_share * (expected.inflation[lane] - inflation);
      distance[lane] = expected.mean[lane] - mixture;
      misfit[lane] = error * error / expected.inflation[lane];
      posterior[lane] = weights_[lane] * student_likelihood(error * error, noise * widening);
    }
    const double total = posterior.dot(Values::all(1));
    if (total > 0 && total < HUGE_VAL) {
      const int best = best_lane();
      const double scale = (1 - bank_lanes * share) / total;
      for (int lane = 0; lane < bank_lanes; ++lane)
        weights_[lane] = posterior[lane] * scale + share;
      stacker_.observe(distance, y - mixture, recent);
      blend_ = stacker_.corrected(weights_);
      revive_laggards(misfit, best);
    }

    const double squared = (y - mixture) * (y - mixture);
    const double step = 1 / std::min(noise_.dof + 1, recent_memory);
    const double most = widest_error * (recent + squared);
    for (int lane = 0; lane < bank_lanes; ++lane) {
      own_variance_[lane] += (std::min(misfit[lane], most) - own_variance_[lane]) * step;
    }
    recent_variance_ += (squared / inflation - recent) * step;
  }

  void revive_laggards(const Values& misfit, int best) {
    const double per_variance = 1 / recent_variance_;
    const double reference = misfit[best];
    for (int lane = 0; lane < bank_lanes; ++lane) {
      const double behind = std::min((misfit[lane] - reference) * per_variance, largest_lag);
      lag_[lane] = std::max(lag_[lane] + behind - excused_lag, 0.0);
    }
    lag_[steady_lane] = 0;
    for (int lane = 0; lane < bank_lanes; ++lane) {
      if (lag_[lane] > lag_to_revive) [[unlikely]]
        revive(best, lane);
    }
  }

  void follow_noise(double error, double inflation) {
    const double most = widest_error * noise_.variance() * inflation;
    const bool wild = noise_.dof >= first_noise_memory && most > 0 && error * error > most;
    noise_.observe(wild ? std::sqrt(most) : error, inflation);
    const double grown =
        first_noise_memory + noise_memory_growth * static_cast<double>(factor_.rows());
    noise_.limit_memory(std::min(grown, noise_memory));
    leverage_.observe(inflation);
  }

  void apply_extras() {
    const int first = factor_.has_offset() ? 1 : 0;
    for (int lane = 0; lane < bank_lanes; ++lane) {
      const auto flatten = [&](int from, int to) {
        const Block block{members(from, to), 1};
        flatten_marginals(factor_, lane, {&block, 1}, lanes_[lane].flatten);
      };
      switch (lanes_[lane].extra) {
        case Extra::nothing:
          break;
        case Extra::gains_drift:
          factor_.drift_each(lane, first, first_input_, rows_between_extras_ * output_drift);
          factor_.drift_each(lane, first_input_, first_noise_, rows_between_extras_ * input_drift);
          break;
        case Extra::offset_flattens:
          flatten(0, first);
          break;
        case Extra::outputs_flatten:
          flatten(first, first_input_);
          break;
        case Extra::inputs_flatten:
          flatten(first_input_, first_noise_);
          break;
      }
    }
  }

  /// sum(w (r C + (m - mean)(m - mean)')) over the lanes that have weight.
  std::vector<double> mixture_covariance() const {
    constexpr double negligible = 0.01;
    const int n = factor_.size();
    std::vector<double> covariance(n * n);
    std::vector<double> mean(n);
    std::vector<double> own(n);
    factor_.coefficients(weights_, mean);
    for (int lane = 0; lane < bank_lanes; ++lane) {
      if (weights_[lane] < negligible) continue;
      Values only{};
      only[lane] = 1;
      factor_.coefficients(only, own);
      const std::vector<double> c = factor_.covariance(lane);
      for (int k = 0; k < n * n; ++k) {
        const double apart = (own[k / n] - mean[k / n]) * (own[k % n] - mean[k % n]);
        covariance[k] += weights_[lane] * (noise_.variance() * c[k] + apart);
      }
    }
    return covariance;
  }

  Values weights_{};
  Values blend_{};  ///< the weights as the stacker corrects them
  Values lag_{};
  Values own_variance_{};
  Stacker stacker_;
  Factor<bank_lanes> factor_;
  NoiseLevel noise_;
  const LaneTable& lanes_;
  int rows_between_extras_;  ///< a power of two
  Leverage leverage_;
  double recent_variance_ = 0;
  int first_input_ = 0;
  int first_noise_ = 0;
};

}  // namespace

std::unique_ptr<Estimator> make_bank(const LaneTable& lanes, int capacity) {
  return std::make_unique<Bank>(lanes, capacity);
}

}  // namespace adaptd
