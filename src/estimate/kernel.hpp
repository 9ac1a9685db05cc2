// The inner loops of Factor, compiled for each kind of CPU and chosen at run time.
//
// A factor of n coefficients is one array of cells: the time update, then for each pivot i
//
//   variance, ceiling, tightest variance so far, padding, U[i][i+1] ... U[i][n-1], z[i]
//
// A bank's vectors run across its lanes. A single filter's run along these rows instead, which are
// padded on the left to whole vectors. What the kernels leave in the padding means nothing.
#pragma once

#include "adaptd/estimate/factor.hpp"

namespace adaptd {

namespace cell {

inline constexpr int growth = 0;  ///< 1 / lambda
inline constexpr int offset_drift = 1;
inline constexpr int first_pivot = 2;

// From the start of a pivot.
inline constexpr int variance = 0;
inline constexpr int ceiling = 1;
inline constexpr int tightest = 2;
inline constexpr int heading = 3;

/// The most columns that one vector holds.
template <int N>
inline constexpr int run = N == 1 ? 4 : 1;

/// The cells that rows of 1 to `length` entries take, each padded to whole runs.
template <int N>
constexpr int triangle(int length) {
  const int whole = length / run<N>;
  return run<N> * (run<N> * whole * (whole + 1) / 2 + length % run<N> * (whole + 1));
}

/// Where pivot i starts; for i = n, the number of cells.
template <int N>
constexpr int pivot(int i, int n) {
  return first_pivot + heading * i + triangle<N>(n) - triangle<N>(n - i);
}

/// Where U[i][j] stands, or z[i] for j = n.
template <int N>
constexpr int entry(int i, int j, int n) {
  return pivot<N>(i + 1, n) - 1 - (n - j);
}

}  // namespace cell

template <int N>
const Kernel<N>& kernel_for(int n);

}  // namespace adaptd
