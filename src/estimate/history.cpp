#include "adaptd/estimate/history.hpp"

#include <algorithm>
#include <bit>

#include "adaptd/base/archive.hpp"

namespace adaptd {
namespace {
constexpr History::Signals every_signal = ~History::Signals{0};
}

History::History(int inputs, Index capacity)
    : signals_(1 + inputs),
      mask_(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(capacity))) - 1),
      values_((mask_ + 1) * signals_),
      bridged_(mask_ + 1, every_signal) {}

void History::push_held() {
  double* row = &values_[(end_ & mask_) * signals_];
  for (int signal = 0; signal < signals_; ++signal) row[signal] = value(end_ - 1, signal);
  bridged_[end_++ & mask_] = every_signal;
}

void History::set(Index t, int signal, double value, bool is_measured) {
  values_[(t & mask_) * signals_ + signal] = value;
  Signals& bridged = bridged_[t & mask_];
  const Signals bit = Signals{1} << signal;
  bridged = is_measured ? bridged & ~bit : bridged | bit;
}

void History::clear() {
  end_ = 0;
  std::ranges::fill(values_, 0.0);
  std::ranges::fill(bridged_, every_signal);
}

bool History::regressor(const Structure& structure, Index t, std::span<double> x) const {
  double* next = x.data();
  Signals guessed = 0;
  const auto take = [&](int signal, int first_lag, int count) {
    Signals seen = 0;
    for (Index at = t - first_lag; at > t - first_lag - count; --at) {
      const Index held = std::min(at, end_ - 1);
      *next++ = value(held, signal);
      seen |= bridged(held);
    }
    guessed |= (seen >> signal) & 1U;
  };
  if (structure.offset) *next++ = 1;
  take(0, 1, structure.na);
  for (int signal = 1; const auto& [nb, nk] : structure.inputs) take(signal++, nk, nb);
  return guessed == 0;
}

void History::serialize(Archive& archive) {
  archive(end_);
  archive.require(end_ >= 0 && end_ < (Index{1} << 62));
  archive.fixed(values_);
  archive.fixed(bridged_);
}

}  // namespace adaptd
