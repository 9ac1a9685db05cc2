#include "joiner.hpp"

namespace adaptd {
namespace {

// A resent batch is over in a moment. Lines that stay late for longer come from a clock that was
// set back.
constexpr int late_periods_for_restart = 3;
constexpr Nanoseconds longest_resend = 5 * one_second;
constexpr int late_lines_for_restart = 10'000;
constexpr int drift_damping = 8;

}  // namespace

Joiner::Joiner(const ChannelSpec& spec)
    : period_(spec.period),
      wanted_(~std::uint64_t{0} >> (max_inputs - spec.signals.inputs.size())) {
  if (spec.late_output > 0) wanted_ &= ~std::uint64_t{1};
}

std::int64_t Joiner::locate(const Sample& line) {
  const std::int64_t steps = started_ ? periods_between(grid_, time_of(line), period_) : -1;
  if (steps >= 0) {
    late_lines_ = 0;
    return steps;
  }
  if (late_lines_++ == 0) late_since_ = line.arrival;
  const bool set_back = late_lines_ > late_lines_for_restart ||
                        difference(line.arrival, late_since_) >
                            std::max(longest_resend, late_periods_for_restart * period_);
  if (started_ && !set_back) return steps;
  placement_ = {started_ ? Placement::Kind::restarted : Placement::Kind::next};
  started_ = true;
  late_lines_ = 0;
  grid_ = time_of(line);
  open(0);
  return 0;
}

void Joiner::open(std::int64_t steps) {
  grid_ = static_cast<Nanoseconds>(static_cast<std::uint64_t>(grid_) +
                                   static_cast<std::uint64_t>(steps) * period_);
  seen_ = 0;
  closed_ = false;
}

bool Joiner::note(const Sample& line) {
  std::uint64_t carried = std::isnan(line.output) ? 0 : 1;
  for (std::size_t i = 0; i < line.inputs.size(); ++i) {
    if (!std::isnan(line.inputs[i])) carried |= std::uint64_t{2} << i;
  }
  // The period follows a sender that drifts, by its first line, which keeps that line inside it.
  const Nanoseconds offset = difference(time_of(line), grid_);
  if (seen_ == 0 && offset > -period_ / 4 && offset < period_ / 4) grid_ += offset / drift_damping;
  return (std::exchange(seen_, seen_ | carried) & carried) != 0;
}

void Joiner::serialize(Archive& archive) {
  archive(seen_, grid_, late_since_, late_lines_, placement_.lost, started_, closed_);
  archive.choice(placement_.kind, Placement::Kind::restarted);
  archive.require(late_lines_ >= 0 && late_lines_ <= late_lines_for_restart &&
                  placement_.lost >= 0);
}

}  // namespace adaptd
