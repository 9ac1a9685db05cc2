// Arithmetic on senders' counters and timestamps, which may be anything.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "adaptd/channel/sample.hpp"

namespace adaptd {

/// Wraps around where plain subtraction would overflow.
inline std::int64_t difference(std::int64_t to, std::int64_t from) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(to) -
                                   static_cast<std::uint64_t>(from));
}

/// To the nearest whole period.
inline std::int64_t periods_between(Nanoseconds from, Nanoseconds to, Nanoseconds period) {
  constexpr double furthest = 1e18;
  const double periods = static_cast<double>(difference(to, from)) / static_cast<double>(period);
  return std::llround(std::clamp(periods, -furthest, furthest));
}

inline Nanoseconds time_of(const Sample& sample) { return sample.time.value_or(sample.arrival); }

}  // namespace adaptd
