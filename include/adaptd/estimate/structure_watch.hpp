// The structure search of a live channel: it looks over the history from time to time, a bounded
// slice of work for each sample, and proposes a structure when the data clearly favour one.
#pragma once

#include "adaptd/estimate/history.hpp"
#include "adaptd/model/structure.hpp"

namespace adaptd {

/// What a search may choose from.
struct SearchSpace {
  int inputs = 0;
  int nc = 0;
  bool offset = true;
  bool output_lags = true;  ///< false for a soft sensor, whose output is seldom measured
  int manipulated = -1;     ///< an input whose nk is at least 1, or -1
};

class StructureWatch {
 public:
  /// No proposal reaches further back.
  static constexpr int longest_lag = 80;

  explicit StructureWatch(const SearchSpace& space);

  /// The history to keep, in samples.
  int window() const;
  /// The most coefficients of any proposal.
  int capacity() const;
  /// What to use before any data.
  Structure initial() const;

  /// Called once for each new sample; does not allocate. Returns a better structure than
  /// `current`, which the caller adopts, or null.
  const Structure* advance(const History& history, const Structure& current);

  /// Above 1 if the plant's delay or memory sits at the search's limit: the factor by which to
  /// raise `decimate`.
  int suggested_decimation() const;

  void restart();
  void serialize(Archive& archive);

 private:
  SearchSpace space_;
};

}  // namespace adaptd
