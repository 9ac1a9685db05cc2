// One entry of a hypothesis's `vary`: "all", "offset", a signal or a coefficient.
#pragma once

#include <optional>
#include <string_view>

#include "adaptd/model/structure.hpp"

namespace adaptd {

struct TermSelector {
  std::optional<Term> term;  ///< none: every coefficient
  bool any_lag = true;

  /// Empty if the text names nothing of these signals.
  static std::optional<TermSelector> parse(std::string_view text, const SignalNames& names);

  bool selects(const Term& other) const {
    return !term || (term->kind == other.kind && term->input == other.input &&
                     (any_lag || term->lag == other.lag));
  }
};

}  // namespace adaptd
