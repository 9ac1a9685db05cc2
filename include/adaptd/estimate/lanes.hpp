#pragma once

#include <array>

#include "adaptd/base/archive.hpp"

namespace adaptd {

/// One value for each of N filters that run side by side. N is the same on every CPU, whatever
/// the width of its vectors, and sums go in index order, so results do not depend on the CPU.
template <int N>
struct alignas(N * sizeof(double)) Lanes {
  std::array<double, N> values;

  static Lanes all(double value) {
    Lanes lanes;
    lanes.values.fill(value);
    return lanes;
  }

  double& operator[](int lane) { return values[lane]; }
  double operator[](int lane) const { return values[lane]; }

  double dot(const Lanes& other) const {
    double sum = values[0] * other[0];
    for (int lane = 1; lane < N; ++lane) sum += values[lane] * other[lane];
    return sum;
  }

  void serialize(Archive& archive) { archive(values); }
};

inline constexpr int bank_lanes = 8;

}  // namespace adaptd
