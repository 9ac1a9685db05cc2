// The rows (x, y) that a minimax fit rests on, stored by columns so that scans vectorise.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "adaptd/base/archive.hpp"
#include "adaptd/model/structure.hpp"

namespace adaptd::uniform {

/// A regressor followed by its output, or coefficients followed by a half-width.
using Row = std::array<double, max_coefficients + 1>;

/// Sums in two chains, which share one vector register.
inline double dot(const double* a, const double* b, int size) {
  double even = 0;
  double odd = 0;
  int i = 0;
  for (; i + 1 < size; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  if (i < size) even += a[i] * b[i];
  return even + odd;
}

class Rows {
 public:
  Rows(int most_coefficients, int most_rows)
      : cells_(static_cast<std::size_t>(most_coefficients + 1) * most_rows) {}

  void restart(int size, int capacity) {
    size_ = size;
    capacity_ = capacity;
    count_ = 0;
  }

  /// The number of coefficients.
  int size() const { return size_; }
  int count() const { return count_; }
  bool full() const { return count_ == capacity_; }

  /// Column `size()` is the output.
  std::span<const double> column(int j) const {
    return {cells_.data() + index(0, j), static_cast<std::size_t>(count_)};
  }

  void get(int i, Row& row) const {
    for (int j = 0; j <= size_; ++j) row[j] = cells_[index(i, j)];
  }

  void add(const Row& row) {
    for (int j = 0; j <= size_; ++j) cells_[index(count_, j)] = row[j];
    ++count_;
  }

  /// The last row takes the place of row i.
  void remove(int i) {
    --count_;
    for (int j = 0; j <= size_; ++j) cells_[index(i, j)] = cells_[index(count_, j)];
  }

  bool contains(const Row& row) const {
    for (int i = 0; i < count_; ++i) {
      int j = size_;
      while (j >= 0 && cells_[index(i, j)] == row[j]) --j;
      if (j < 0) return true;
    }
    return false;
  }

  /// y - x' theta of each row.
  void residuals(const double* theta, double* out) const {
    std::ranges::copy(column(size_), out);
    for (int j = 0; j < size_; ++j) {
      const double coefficient = theta[j];
      const auto values = column(j);
      for (std::size_t i = 0; i < values.size(); ++i) out[i] -= coefficient * values[i];
    }
  }

  void serialize(Archive& archive) {
    archive(count_);
    archive.require(count_ >= 0 && count_ < capacity_);
    for (int j = 0; j <= size_; ++j) archive.fixed(std::span(&cells_[index(0, j)], count_));
  }

 private:
  std::size_t index(int i, int j) const { return static_cast<std::size_t>(j) * capacity_ + i; }

  std::vector<double> cells_;
  int size_ = 0;
  int capacity_ = 0;
  int count_ = 0;
};

}  // namespace adaptd::uniform
