#include "adaptd/estimate/structure_verdict.hpp"

#include <algorithm>

#include "adaptd/base/archive.hpp"

namespace adaptd {
namespace {

constexpr double lively_share = 0.25;  ///< of the variance
/// A structure that cuts the error's variance by this factor is worth some loss of memory.
constexpr double decisive_factor = 2;
/// The evidence for any structure against one that cannot be judged or must not be used.
constexpr double beyond_doubt = 100;

/// How many lags of `next` are not in `used`.
int new_lags(InputLags next, InputLags used) {
  const int shared = std::min(next.nk + next.nb, used.nk + used.nb) - std::max(next.nk, used.nk);
  return next.nb - std::max(shared, 0);
}

InputLags spanning(InputLags a, InputLags b) {
  const int nk = std::min(a.nk, b.nk);
  return {.nb = std::max(a.nk + a.nb, b.nk + b.nb) - nk, .nk = nk};
}

}  // namespace

StructureVerdict::StructureVerdict(const SearchSpace& space, const SearchLimits& limits)
    : limits_(limits), proposal_(empty_structure(space)), proven_(space.inputs) {}

bool StructureVerdict::lively(const StructureSearch& search, int input) const {
  const double variance = search.choice().findings()[input].variance;
  return variance > 0 && variance >= lively_share * proven_[input];
}

InputLags StructureVerdict::lags_for(const StructureSearch& search, int input,
                                     bool decisive) const {
  const auto findings = search.choice().findings();
  const InputLags best = search.choice().ranking()[0].structure.inputs[input];
  InputLags used = search.choice().current().structure.inputs[input];
  if (used.nb == 0) return best;
  if (!search.choice().causal(input, used.nk)) used.nk = 1;

  if (findings[input].shown()) {
    const InputLags both = spanning(best, used);
    return lively(search, input) || decisive || both.nb > limits_.order ? best : both;
  }
  // Unless some other input shows its effect, this one may have moved too little to show its own.
  const bool tested = lively(search, input) && std::ranges::any_of(findings, &InputFinding::shown);
  return tested ? best : used;
}

// What the proposal's new coefficients gain, with no credit for those that it leaves out.
double StructureVerdict::growth_evidence(const StructureSearch& search) const {
  const Candidate& current = search.choice().current();
  const double price = search.choice().price(search.rows());
  double evidence =
      search.rows() / 2 * std::log(current.variance / search.choice().ranking()[0].variance) -
      price * std::max(proposal_.na - current.structure.na, 0);
  for (int input = 0; const InputLags& next : proposal_.inputs) {
    const InputLags used = current.structure.inputs[input++];
    const int added = new_lags(next, used);
    evidence -= price * added + (added > 0 && added == next.nb ? delay_cost(next.nk) : 0);
  }
  return evidence;
}

Merit StructureVerdict::weigh(const StructureSearch& search) {
  const Candidate& best = search.choice().ranking()[0];
  const Candidate& current = search.choice().current();
  const bool decisive = !(current.variance < decisive_factor * best.variance);

  Merit merit;
  bool subdued = false;  // an input that is known to matter moved less than it has
  bool silent = false;   // and its effect did not show at all
  proposal_ = best.structure;
  for (int input = 0; const InputFinding& finding : search.choice().findings()) {
    const InputLags used = current.structure.inputs[input];
    if (used.nb == 0) proven_[input] = 0;
    if (finding.shown()) proven_[input] = std::max(proven_[input], finding.variance);
    proposal_.inputs[input] = lags_for(search, input, decisive);
    if (proven_[input] > 0 && !lively(search, input)) {
      subdued = true;
      silent = silent || !finding.shown();
    }
    if (decisive && finding.shown() && new_lags(proposal_.inputs[input], used) > 0) {
      merit.moved_delay = true;
    }
    ++input;
  }
  if (subdued && current.score > impossible) {
    proposal_.na = std::max(proposal_.na, current.structure.na);
  }
  // A switch rebuilds the estimator from this window, which knows nothing of a silent input.
  if (silent && !merit.moved_delay) return {};
  if (proposal_ == current.structure || proposal_.size() > limits_.coefficients) return {};

  if (current.score == impossible) return {.evidence = beyond_doubt};
  const bool whole = proposal_ == best.structure && !subdued;
  merit.evidence = whole ? best.score - current.score : growth_evidence(search);
  return merit;
}

void StructureVerdict::forget() { std::ranges::fill(proven_, 0.0); }

void StructureVerdict::serialize(Archive& archive) { archive.fixed(proven_); }

}  // namespace adaptd
