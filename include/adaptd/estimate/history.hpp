// The latest samples of one plant, in a ring. Signal 0 is the output and signal 1 + i is input i.
//
// Samples are numbered from 0 and are always neighbours in time. A value that was not measured
// (lost, bad, an outlier) is bridged by a guess, which serves to predict but never to learn.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "adaptd/model/structure.hpp"

namespace adaptd {

class History {
 public:
  using Index = std::int64_t;
  using Signals = std::uint64_t;  ///< one bit for each signal

  /// `capacity` is rounded up to a power of two.
  History(int inputs, Index capacity);

  int signals() const { return signals_; }
  Index capacity() const { return mask_ + 1; }
  Index begin() const { return end_ > capacity() ? end_ - capacity() : 0; }
  Index end() const { return end_; }

  double value(Index t, int signal) const { return values_[(t & mask_) * signals_ + signal]; }
  Signals bridged(Index t) const { return bridged_[t & mask_]; }
  bool measured(Index t, int signal) const { return ((bridged(t) >> signal) & 1U) == 0; }

  /// Appends a sample that bridges every signal by its last value.
  void push_held();
  void set(Index t, int signal, double value, bool is_measured);
  void clear();

  /// Writes the regressor of sample t, all but the noise terms; its lags must still be in the ring.
  /// For t = `end()` the inputs are held. Returns whether all of it was measured.
  bool regressor(const Structure& structure, Index t, std::span<double> x) const;

  void serialize(Archive& archive);

 private:
  int signals_;
  Index mask_;
  Index end_ = 0;
  std::vector<double> values_;
  std::vector<Signals> bridged_;
};

}  // namespace adaptd
