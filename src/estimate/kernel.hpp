// The inner loops of Factor, compiled for each kind of CPU and chosen at run time.
//
// A factor of n coefficients is one array of cells: the time update, then for each pivot i
//
//   variance, ceiling, tightest variance so far, U[i][i+1] ... U[i][n-1], z[i]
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
/// U[i][j], or z[i] for j = n.
constexpr int entry(int i, int j) { return 2 + j - i; }

/// Where pivot i starts; for i = n, the number of cells.
constexpr int pivot(int i, int n) { return first_pivot + i * (n + 3) - i * (i - 1) / 2; }

}  // namespace cell

template <int N>
struct Kernel {
  void (*predict)(const Lanes<N>* cells, const Column* columns, int n, const double* x,
                  Expectation<N>& expected);
  /// Returns false, and does nothing, if the row lies beyond a column's range.
  bool (*learn)(Lanes<N>* cells, const Column* columns, int n, const double* x, double y,
                Expectation<N>& expected);
  /// Solves U theta = z.
  void (*solve)(const Lanes<N>* cells, int n, Lanes<N>* theta);
};

template <int N>
const Kernel<N>& kernel_for(int n);

}  // namespace adaptd
