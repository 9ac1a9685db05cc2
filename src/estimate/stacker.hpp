// Corrects the bank's weights by least squares (stacking).
//
// Likelihood weights find the best lane quickly, but they trust a lucky lane too far on real
// plants, and cannot reach beyond the fastest one. So the error of their mixture is regressed on
// each lane's distance from it. A positive correction blends the steady lane back in; a negative
// one extrapolates from slow lanes to fast ones, which follows a trend without lag.
#pragma once

#include "adaptd/estimate/lanes.hpp"

namespace adaptd {

class Stacker {
 public:
  using Values = Lanes<bank_lanes>;

  /// `distance` is each lane's prediction less the mixture's, and `error` is the mixture's.
  void observe(const Values& distance, double error, double noise_variance);

  /// The weights, which still add up to one, with the correction.
  Values corrected(const Values& weights) const {
    Values blend;
    for (int lane = 0; lane < bank_lanes; ++lane)
      blend[lane] = weights[lane] * kept_ + correction_[lane];
    return blend;
  }

  void serialize(Archive& archive) {
    archive(gram_, cross_, correction_, kept_, squares_, count_, unsolved_);
  }

 private:
  void solve();

  std::array<Values, bank_lanes> gram_{};
  Values cross_{};
  Values correction_{};
  double kept_ = 1;  ///< 1 - sum(correction)
  double squares_ = 0;
  double count_ = 0;
  unsigned unsolved_ = 0;
};

}  // namespace adaptd
