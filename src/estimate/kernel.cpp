#include "kernel.hpp"

#include <algorithm>
#include <utility>

// These targets add compile time and no speed; SVE's vectors cannot stand in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel.cpp"
#include <hwy/foreach_target.h>  // must come first

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace adaptd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each kernel is written once for any n. With Size > 0 it is unrolled for that n, and the row
// stays in registers. Mul and Add are never fused, so every target gives the same bits.
template <int N, int Size>
struct Loops {
  using Tag = hn::CappedTag<double, N>;
  using Vector = hn::Vec<Tag>;
  static constexpr int width = hn::MaxLanes(Tag{});
  static constexpr int room = (Size > 0 ? Size : max_coefficients) + 1;

  static HWY_INLINE Vector get(const Lanes<N>& cell, int lane) {
    return hn::Load(Tag{}, &cell.values[lane]);
  }
  static HWY_INLINE void put(Vector value, Lanes<N>& cell, int lane) {
    hn::Store(value, Tag{}, &cell.values[lane]);
  }
  static HWY_INLINE Vector all(double value) { return hn::Set(Tag{}, value); }

  template <class Body>
  static HWY_INLINE void loop(int first, int last, Body body) {
    if constexpr (Size > 0) {
#pragma GCC unroll 32
      for (int i = first; i < last; ++i) body(i);
    } else {
      for (int i = first; i < last; ++i) body(i);
    }
  }

  /// What is left of a column once the earlier ones are taken out, unless that is mere rounding.
  static HWY_INLINE Vector news(Vector rest, const Column& column) {
    return hn::IfThenElseZero(hn::Abs(rest) > all(column.rounding), rest);
  }

  static HWY_FLATTEN void predict(const Lanes<N>* cells, const Column* columns, int size,
                                  const double* x, Expectation<N>& expected) {
    const int n = Size > 0 ? Size : size;
    for (int lane = 0; lane < N; lane += width) {
      Vector row[room];
      loop(0, n, [&](int j) { row[j] = all(x[j] - columns[j].origin); });
      Vector mean = all(0);
      Vector inflation = all(1);
      loop(0, n, [&](int i) {
        const Lanes<N>* pivot = cells + cell::pivot(i, n);
        const Vector rest = row[i];
        const Vector fresh = news(rest, columns[i]);
        inflation = inflation + fresh * get(pivot[cell::variance], lane) * fresh;
        loop(i + 1, n,
             [&](int j) { row[j] = row[j] - rest * get(pivot[cell::entry(i, j)], lane); });
        mean = mean + rest * get(pivot[cell::entry(i, n)], lane);
      });
      put(mean + all(columns[n].origin), expected.mean, lane);
      put(inflation, expected.inflation, lane);
    }
  }

  static HWY_FLATTEN bool learn(Lanes<N>* HWY_RESTRICT cells, const Column* HWY_RESTRICT columns,
                                int size, const double* x, double y, Expectation<N>& expected) {
    const int n = Size > 0 ? Size : size;
    double centred[room];
    loop(0, n, [&](int j) { centred[j] = x[j] - columns[j].origin; });
    centred[n] = y - columns[n].origin;
    bool beyond = false;
    loop(0, n + 1, [&](int j) { beyond |= std::abs(centred[j]) > columns[j].range; });
    if (beyond) return false;

    for (int lane = 0; lane < N; lane += width) {
      Vector row[room];
      loop(0, n + 1, [&](int j) { row[j] = all(centred[j]); });
      const Vector growth = get(cells[cell::growth], lane);
      Vector inflation = all(1);
      loop(0, n, [&](int i) {
        Lanes<N>* pivot = cells + cell::pivot(i, n);
        const Vector rest = row[i];
        const Vector fresh = news(rest, columns[i]);
        const Vector variance = get(pivot[cell::variance], lane);
        // a' = a + v x^2      keep = a / a'      gain = v x / a'      v' = v keep
        const Vector before = inflation;
        inflation = before + fresh * variance * fresh;
        const Vector inverse = all(1) / inflation;
        const Vector keep = before * inverse;
        const Vector gain = fresh * variance * inverse;
        const Vector narrowed = variance * keep;
        const Vector forgotten = hn::Min(narrowed * growth, get(pivot[cell::ceiling], lane));
        put(hn::Max(narrowed, forgotten), pivot[cell::variance], lane);
        // The three-multiplication form: the shorter one cancels badly from a flat start.
        loop(i + 1, n + 1, [&](int j) {
          const Vector entry = get(pivot[cell::entry(i, j)], lane);
          put(keep * entry + gain * row[j], pivot[cell::entry(i, j)], lane);
          row[j] = row[j] - rest * entry;
        });
      });
      // The offset is pivot 0, given all the others, so its drift touches nothing else.
      Lanes<N>& first = cells[cell::first_pivot + cell::variance];
      put(get(first, lane) + get(cells[cell::offset_drift], lane), first, lane);
      put(all(y) - row[n], expected.mean, lane);
      put(inflation, expected.inflation, lane);
    }
    return true;
  }

  static HWY_FLATTEN void solve(const Lanes<N>* HWY_RESTRICT cells, int size,
                                Lanes<N>* HWY_RESTRICT theta) {
    const int n = Size > 0 ? Size : size;
    for (int lane = 0; lane < N; lane += width) {
      for (int i = n - 1; i >= 0; --i) {
        const Lanes<N>* pivot = cells + cell::pivot(i, n);
        Vector sum = get(pivot[cell::entry(i, n)], lane);
        for (int j = n - 1; j > i; --j) {
          sum = sum - get(pivot[cell::entry(i, j)], lane) * get(theta[j], lane);
        }
        put(sum, theta[i], lane);
      }
    }
  }
};

// Unrolling pays while the row fits in registers, and not at all on the fallback target.
constexpr int largest_unrolled(int lanes) {
  if (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) return 0;
  return lanes == 1 ? 17 : 12;
}

template <int N, int... Sizes>
const Kernel<N>* choose(int n, std::integer_sequence<int, Sizes...> /*sizes*/) {
  static constexpr Kernel<N> table[] = {
      {Loops<N, Sizes>::predict, Loops<N, Sizes>::learn, Loops<N, 0>::solve}...};
  return &table[n <= largest_unrolled(N) ? n : 0];
}

const Kernel<1>* single_kernel(int n) {
  return choose<1>(n, std::make_integer_sequence<int, largest_unrolled(1) + 1>{});
}

const Kernel<bank_lanes>* bank_kernel(int n) {
  return choose<bank_lanes>(n, std::make_integer_sequence<int, largest_unrolled(bank_lanes) + 1>{});
}

}  // namespace adaptd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace adaptd {

HWY_EXPORT(single_kernel);
HWY_EXPORT(bank_kernel);

template <>
const Kernel<1>& kernel_for<1>(int n) {
  return *HWY_DYNAMIC_DISPATCH(single_kernel)(n);
}

template <>
const Kernel<bank_lanes>& kernel_for<bank_lanes>(int n) {
  return *HWY_DYNAMIC_DISPATCH(bank_kernel)(n);
}

}  // namespace adaptd
#endif
