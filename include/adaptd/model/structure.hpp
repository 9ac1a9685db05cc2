// Which past values a model uses, and in which order its coefficients stand.
//
//   y[t] = offset + sum(i = 1..na) a_i y[t-i] + sum(inputs) sum(l = nk..nk+nb-1) b_l u[t-l]
//        + sum(i = 1..nc) c_i e[t-i] + e[t]
//
// Every coefficient vector and regressor has that order: offset, output, inputs, noise.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace adaptd {

class Archive;

inline constexpr int max_coefficients = 64;
inline constexpr int max_inputs = 63;
inline constexpr int max_lag = 4096;  ///< of a structure given by hand

/// The lags nk to nk + nb - 1 of one input. With nb = 0 the input is not used.
struct InputLags {
  int nb = 0;
  int nk = 1;

  bool operator==(const InputLags&) const = default;
  void serialize(Archive& archive);
};

/// What one coefficient multiplies.
struct Term {
  enum class Kind : std::uint8_t { offset, output, input, noise };

  Kind kind = Kind::offset;
  int input = 0;  ///< which one, for Kind::input
  int lag = 0;
};

/// Assigning a structure with as many inputs does not allocate.
struct Structure {
  int na = 0;
  std::vector<InputLags> inputs;
  int nc = 0;
  bool offset = true;

  int size() const { return first_noise() + nc; }
  int first_output() const { return offset ? 1 : 0; }
  int first_input(int input) const;
  int first_noise() const { return first_input(static_cast<int>(inputs.size())); }
  int longest_lag() const;

  /// Calls `visit(index, term)` for each coefficient.
  template <class Visit>
  void for_each_term(Visit visit) const {
    int index = 0;
    if (offset) visit(index++, Term{});
    for (int lag = 1; lag <= na; ++lag) visit(index++, Term{Term::Kind::output, 0, lag});
    for (int input = 0; const auto& [nb, nk] : inputs) {
      for (int lag = nk; lag < nk + nb; ++lag) visit(index++, Term{Term::Kind::input, input, lag});
      ++input;
    }
    for (int lag = 1; lag <= nc; ++lag) visit(index++, Term{Term::Kind::noise, 0, lag});
  }

  bool operator==(const Structure&) const = default;
  void serialize(Archive& archive);
};

struct SignalNames {
  std::string output = "y";
  std::vector<std::string> inputs;

  /// The signal's own name, or "offset" or "noise".
  std::string_view of(const Term& term) const;

  bool operator==(const SignalNames&) const = default;
};

/// "y_1", "gas_6", "noise_1" or "offset". Replies put "coef_" before it.
std::string coefficient_name(const Term& term, const SignalNames& names);

std::vector<std::string> coefficient_names(const Structure& structure, const SignalNames& names);

}  // namespace adaptd
