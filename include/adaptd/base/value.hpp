// How a signal's value says that it is not there.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace adaptd {

/// Not sent, or not known yet.
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// Sent, but marked bad by its source. Unlike an absent value it ends the holding of the last one.
inline constexpr double bad_quality = std::numeric_limits<double>::infinity();

/// Products of larger values overflow, so they count as bad.
inline constexpr double largest_value = 1e60;

inline bool known(double value) { return std::isfinite(value); }

constexpr double square(double value) { return value * value; }

/// A duration, or a time since the Unix epoch.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds one_second = 1'000'000'000;

}  // namespace adaptd
