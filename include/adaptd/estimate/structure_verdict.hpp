// Turns a search's ranking into a structure that a live channel can safely adopt.
//
// A window of data can only speak of the inputs that moved in it. An input that once showed its
// effect therefore keeps its lags until a window in which it moves as much says otherwise.
#pragma once

#include <vector>

#include "adaptd/estimate/structure_search.hpp"

namespace adaptd {

/// How the proposal compares with the current structure.
struct Merit {
  double evidence = impossible;  ///< log odds; impossible if no switch may be made on this window
  bool moved_delay = false;      ///< an input plainly acts at lags that are not in use
};

class StructureVerdict {
 public:
  StructureVerdict(const SearchSpace& space, const SearchLimits& limits);

  /// Takes a search that has just found something.
  Merit weigh(const StructureSearch& search);
  const Structure& proposal() const { return proposal_; }

  /// Whether an input moved about as much as whenever it showed its effect.
  bool lively(const StructureSearch& search, int input) const;

  void forget();
  void serialize(Archive& archive);

 private:
  InputLags lags_for(const StructureSearch& search, int input, bool decisive) const;
  double growth_evidence(const StructureSearch& search) const;

  SearchLimits limits_;
  Structure proposal_;
  std::vector<double> proven_;  ///< each input's largest variance while its effect showed, or 0
};

}  // namespace adaptd
