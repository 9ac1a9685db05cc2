// A reply is mostly doubles, and writing them costs more than estimating them. The digits come
// from fmt's Dragonbox; laying them out eight at a time is twice as fast as its general writer.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "adaptd/wire/text.hpp"

namespace adaptd {
namespace {

constexpr int most_digits = 17;

// Outside these powers of ten an exponent is written, as InfluxDB does.
constexpr int lowest_plain = -4;
constexpr int highest_plain = 5;

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, most_digits> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Eight decimal digits as little-endian text. Each line halves the digits in each lane.
std::uint64_t eight_digits(std::uint64_t value) {
  const std::uint64_t fours = value / 10'000 | (value % 10'000) << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007f'0000007f;  // lane / 100
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000f'000f'000f'000f;  // lane / 10
  return (tens | (twos - 10 * tens) << 8) + 0x30303030'30303030;
}

void store(char* out, std::uint64_t text) { std::memcpy(out, &text, sizeof text); }

char* write_exponent(char* out, int exponent) {
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  exponent = std::abs(exponent);
  if (exponent >= 100) *out++ = static_cast<char>('0' + exponent / 100);
  *out++ = static_cast<char>('0' + exponent / 10 % 10);
  *out++ = static_cast<char>('0' + exponent % 10);
  return out;
}

}  // namespace

char* write_number(char* out, double value) noexcept {
  *out = '-';
  out += std::signbit(value) ? 1 : 0;
  const auto decimal = fmt::detail::dragonbox::to_decimal(value);
  const int count = fmt::detail::count_digits(decimal.significand);
  const int power = decimal.exponent + count - 1;  // of the first digit

  // Padded with zeros to 1 + 8 + 8 digits.
  const std::uint64_t padded = decimal.significand * powers_of_ten[most_digits - count];
  const std::uint64_t upper = padded / 100'000'000;
  const auto first = static_cast<char>('0' + upper / 100'000'000);
  const std::uint64_t middle = eight_digits(upper % 100'000'000);
  const std::uint64_t last = eight_digits(padded % 100'000'000);

  if (power < 0 && power >= lowest_plain) {
    store(out, 0x30303030'30302e30);  // "0.000000"
    out += 1 - power;
    out[0] = first;
    store(out + 1, middle);
    store(out + 9, last);
    return out + count;
  }
  const bool plain = power >= 0 && power <= highest_plain;
  const int whole = plain ? power + 1 : 1;  // digits before the point
  out[0] = first;
  store(out + 1, middle);
  out[whole] = '.';
  store(out + whole + 1, middle >> 8 * (whole - 1));
  store(out + 10, last);
  out += count > whole ? count + 1 : whole;
  return plain ? out : write_exponent(out, power);
}

}  // namespace adaptd
