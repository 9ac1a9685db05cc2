#pragma once

#include <algorithm>

#include "adaptd/base/archive.hpp"

namespace adaptd {

/// Measures a filter's memory whatever its time update: with n coefficients resting on N
/// samples, a row's x'Cx is n / N on average.
struct Leverage {
  double mean = 1;

  void observe(double inflation) { mean += (std::min(inflation - 1, 1.0) - mean) / 32; }
  double memory(int coefficients, double rows) const { return std::min(coefficients / mean, rows); }
  void serialize(Archive& archive) { archive(mean); }
};

}  // namespace adaptd
