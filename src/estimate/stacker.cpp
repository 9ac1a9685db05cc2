#include "stacker.hpp"

#include <Eigen/Cholesky>

namespace adaptd {
namespace {

constexpr double memory = 3000;  // samples
constexpr unsigned rows_between_solves = 16;
constexpr double ridge = 25;             // noise variances
constexpr double relative_ridge = 0.02;  // lanes that move together share their correction
constexpr double far_lanes = 0.008;      // a row whose lanes lie wide apart must not decide alone
constexpr double luck = 4;               // noise variances that a useless correction seems to save

using Vector = Eigen::Matrix<double, bank_lanes, 1>;
using Matrix = Eigen::Matrix<double, bank_lanes, bank_lanes>;

}  // namespace

void Stacker::observe(const Values& distance, double error, double noise_variance) {
  const double weight = noise_variance / (noise_variance + far_lanes * distance.dot(distance));
  if (!(weight > 0)) return;
#pragma GCC unroll 8
  for (int i = 0; i < bank_lanes; ++i) {
    const double weighted = weight * distance[i];
    cross_[i] += weighted * error;
#pragma GCC unroll 8
    for (int j = 0; j <= (i | 1); ++j) gram_[i][j] += weighted * distance[j];  // in whole pairs
  }
  squares_ += weight * error * error;
  count_ += weight;
  if (++unsolved_ >= rows_between_solves) solve();
}

void Stacker::solve() {
  unsolved_ = 0;
  const double variance = squares_ / count_;
  Matrix gram;
  for (int i = 0; i < bank_lanes; ++i) {
    for (int j = 0; j <= i; ++j) gram(i, j) = gram_[i][j];
    gram(i, i) += relative_ridge * gram(i, i) + ridge * variance;
  }
  const Eigen::Map<const Vector> cross(cross_.values.data());
  Eigen::Map<Vector> correction(correction_.values.data());
  correction = Eigen::LLT<Eigen::Ref<Matrix>>(gram).solve(cross);

  // James and Stein's shrinkage keeps a steady plant from paying for the freedom.
  const double saved = correction.dot(cross);
  if (saved > luck * variance) {
    correction *= 1 - luck * variance / saved;
  } else {
    correction.setZero();
  }
  kept_ = 1 - correction.sum();

  constexpr double lambda = 1 - rows_between_solves / memory;
  for (Values& row : gram_) {
    for (double& entry : row.values) entry *= lambda;
  }
  for (double& entry : cross_.values) entry *= lambda;
  squares_ *= lambda;
  count_ *= lambda;
}

}  // namespace adaptd
