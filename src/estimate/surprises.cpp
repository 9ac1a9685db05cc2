#include "adaptd/estimate/surprises.hpp"

#include <algorithm>
#include <cmath>

#include "adaptd/base/archive.hpp"

namespace adaptd {
namespace {

constexpr double sizes_memory = 20;        // surprises of one kind
constexpr double unseen_variance = 0.5;    // of the log size, around a single example
constexpr double least_variance = 0.002;   // noise blurs even equal spikes
constexpr double unknown_is_spike = 0.05;  // the score to beat: unfamiliar surprises are spikes
constexpr double most_tolerance_step = 2;

double log_size(double error) { return std::log(std::abs(error) + 1e-300); }

}  // namespace

void Surprises::Sizes::observe(double log_size) {
  count = std::min(count + 1, sizes_memory);
  const double deviation = log_size - mean;
  mean += deviation / count;
  variance += (deviation * (log_size - mean) - variance) / count;
}

double Surprises::Sizes::score(double log_size) const {
  if (count == 0) return 0;
  const double blurred = variance + unseen_variance / (count * count) + least_variance;
  return count * std::exp(-(log_size - mean) * (log_size - mean) / (2 * blurred)) /
         std::sqrt(blurred);
}

Surprise Surprises::likeliest(double error) const {
  std::array<double, 3> scores{unknown_is_spike, 0, 0};
  for (std::size_t kind = 0; kind < scores.size(); ++kind) {
    scores[kind] += sizes_[kind].score(log_size(error));
  }
  // Shocks and changes are both real, and bet against the spike together.
  const auto [spike, shock, change] = scores;
  if (spike >= shock + change) return Surprise::spike;
  return change > shock ? Surprise::change : Surprise::shock;
}

void Surprises::hold(const Held& sample, Regressor x) {
  if (count_ == 0) bet_ = likeliest(sample.error);
  std::ranges::copy(x, rows_.begin() + count_ * capacity_);
  held_[count_++] = sample;
}

std::optional<Surprise> Surprises::judge(const Evidence& next) {
  const double spikes_misfit = std::abs(next.if_spikes) / next.spikes_limit;
  const double real_misfit = std::abs(next.if_real) / next.real_limit;
  if (!(spikes_misfit > 1) && !(real_misfit < spikes_misfit)) return Surprise::spike;
  if (!(real_misfit > 1)) return Surprise::shock;
  if (count_ == most_held) return Surprise::change;

  // Wild either way: a change, or one more spike.
  const bool like_known_spikes =
      sizes_[0].score(log_size(next.if_spikes)) > 1 && bet_ == Surprise::spike;
  if (like_known_spikes) return std::nullopt;
  const bool errs_on = next.if_real * held_[count_ - 1].error > 0;
  // A plant that has really moved is further from the spike-free lags than from the real ones.
  if (errs_on && std::abs(next.if_real) < std::abs(next.if_spikes)) return Surprise::change;
  if (count_ > 1) bet_ = errs_on ? Surprise::change : Surprise::shock;
  return std::nullopt;
}

void Surprises::settle(Surprise outcome) {
  sizes_[static_cast<std::size_t>(outcome)].observe(log_size(held_[0].error));
  if (outcome == Surprise::shock) {
    tolerance_ *= std::min(std::abs(held_[0].error) / held_[0].limit, most_tolerance_step);
  }
  drop();
}

void Surprises::restart() {
  drop();
  sizes_ = {};
  tolerance_ = 1;
}

void Surprises::Held::serialize(Archive& archive) { archive(t, y, error, limit, learnable); }

void Surprises::Sizes::serialize(Archive& archive) { archive(count, mean, variance); }

void Surprises::serialize(Archive& archive) {
  archive(count_, sizes_, tolerance_);
  archive.choice(bet_, Surprise::change);
  archive.require(count_ >= 0 && count_ <= most_held);
  archive.fixed(std::span(held_).first(count_));
  archive.fixed(std::span(rows_).first(count_ * capacity_));
}

}  // namespace adaptd
