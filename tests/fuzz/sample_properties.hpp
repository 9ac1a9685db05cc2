// What must hold for a channel whatever samples and commands reach it.
#pragma once

#include <cmath>
#include <string_view>

#include "damaged_state.hpp"

namespace adaptd::test {

/// A first-order plant behind a sender that can go wrong in every way.
class UnrulySender {
 public:
  explicit UnrulySender(const Channel& channel)
      : channel_(channel), seq_(static_cast<std::int64_t>(channel.last().n)), clock_(seq_) {}

  /// One event, and then `count` samples under one mishap. Returns the property that broke, if any.
  std::string_view episode(std::uint8_t kind, int count, std::uint8_t value) {
    befall(kind >> 4, static_cast<std::int8_t>(value));
    for (; count > 0; --count) {
      const Result& result = step(kind % 16, value);
      if (std::abs(result.move) > damaged_state::move_limit) return "a move broke its limits";
      if (known(result.move)) u_ = result.move;
      y_ = 0.8 * y_ + 0.5 * u_ + 1 + 0.05 * unit_(random_);
    }
    channel_.snapshot(Detail::brief);
    channel_.forecast(3);
    std::vector<std::byte> saved, again;
    channel_.save(saved);
    Channel restored(channel_.spec());
    restored.load(saved);
    restored.save(again);
    return again == saved ? "" : "the restored channel is another";
  }

 private:
  void befall(int event, int size) {
    const std::int64_t jump = std::int64_t{size} * size * size;
    if (event == 1 || event == 2) seq_ += jump;
    if (event == 2 || event == 3) clock_ += jump;
    if (event == 4) seq_ = 0;
    if (event == 5) channel_.set_frozen(size > 0);
    if (event == 6) channel_.reset();
    if (event == 7) channel_.set_mode(size > 0 ? ControlMode::automatic : ControlMode::advise);
    if (event == 8) channel_.note_refused();
    if (event == 9) channel_.set_baseline();
    if (event == 10) setpoint_ = size;
  }

  const Result& step(int mishap, std::uint8_t value) {
    const double size = std::pow(10.0, (value >> 1) - 64) * (value % 2 == 0 ? 1 : -1);
    if (!channel_.spec().control && mishap != 1) u_ = unit_(random_);
    double u = u_;
    ++seq_, ++clock_;
    Sample sample{y_, {&u, 1}, setpoint_, mishap == 2, seq_, clock_ * one_second};
    sample.arrival = ++arrivals_ * one_second;
    if (mishap == 3) sample.output = size;
    if (mishap == 4) sample.output += size;
    if (mishap == 5 || mishap == 6) sample.output *= size;
    if (mishap == 6 || mishap == 7) u *= size;
    if (mishap == 8) u = size;
    if (mishap == 9) sample.output = value % 2 == 0 ? absent : bad_quality;
    if (mishap == 10 || mishap == 11) u = absent;
    if (mishap == 11) sample.time = (clock_ - value % 16) * one_second;  // a late output
    if (mishap == 12 || mishap == 13) sample.seq.reset();
    if (mishap == 13) sample.time.reset();
    if (mishap == 14) --seq_, --clock_;
    if (mishap == 15) sample.setpoint = size;
    return channel_.step(sample);
  }

  Channel channel_;
  std::minstd_rand random_{1};
  std::uniform_real_distribution<double> unit_{-1, 1};
  std::int64_t seq_;
  std::int64_t clock_;
  std::int64_t arrivals_ = 1000;
  double y_ = 5;
  double u_ = 0;
  double setpoint_ = 6;
};

/// The first byte of `input`, which must be there, picks a channel. Every three more are an
/// episode.
inline std::string_view try_samples(std::span<const std::uint8_t> input) {
  const auto& originals = damaged_state::originals();
  UnrulySender sender(originals[input[0] % originals.size()].channel);
  for (input = input.subspan(1); input.size() >= 3; input = input.subspan(3)) {
    const std::string_view broken = sender.episode(input[0], 1 + input[1] % 64, input[2]);
    if (!broken.empty()) return broken;
  }
  return {};
}

}  // namespace adaptd::test
