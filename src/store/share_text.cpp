#include "store/share_text.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace lyre {
namespace {

constexpr int kShareDigits = 6;

/// These are exact as doubles.
constexpr auto kPowersOfTen = [] {
  std::array<double, 23> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

char* write_any_share(char* out, double share) {
  return std::to_chars(out, out + kRoomForShare, share, std::chars_format::general, kShareDigits).ptr;
}

/// A byte for each of six digits, the first in the lowest.
std::uint64_t spread_digits(std::uint64_t number) {
  const std::uint64_t pairs = (number / 10000) | (number / 100 % 100) << 16U | (number % 100) << 32U;
  const std::uint64_t tens = (pairs * 103) >> 10U & 0x000f000f000f;
  return tens | (pairs - (10 * tens)) << 8U;
}

}  // namespace

char* write_share(char* out, double share) {
  if (!(share > 1e-16 && share < 1)) return write_any_share(out, share);
  // The zeros after the point: 1233 / 4096 is log10(2).
  auto zeros = static_cast<unsigned>((1022 - (std::bit_cast<std::uint64_t>(share) >> 52U)) * 1233 >> 12U);
  zeros += share * kPowersOfTen[zeros + 1] < 1 ? 1 : 0;
  const double scaled = share * kPowersOfTen[zeros + kShareDigits];
  const auto whole = static_cast<std::uint32_t>(scaled);
  const double rest = scaled - whole;
  // The product was rounded, which matters only next to a half or a power of ten.
  if (whole <= 100000 || whole >= 999999 || std::abs(rest - 0.5) < 1e-6) return write_any_share(out, share);

  const std::uint64_t digits = spread_digits(whole + (rest > 0.5 ? 1 : 0));
  const auto length = (static_cast<unsigned>(std::bit_width(digits)) + 7) / 8;
  const std::uint64_t characters = digits | 0x303030303030;
  if (zeros < 4) {
    constexpr std::array kStart{'0', '.', '0', '0', '0'};
    std::memcpy(out, kStart.data(), kStart.size());
    std::memcpy(out + 2 + zeros, &characters, sizeof characters);
    return out + 2 + zeros + length;
  }
  std::memcpy(out + 1, &characters, sizeof characters);
  out[0] = out[1];
  out[1] = '.';
  out += length == 1 ? 1 : length + 1;
  const std::array exponent{'e', '-', static_cast<char>('0' + ((zeros + 1) / 10)),
                            static_cast<char>('0' + ((zeros + 1) % 10))};
  std::memcpy(out, exponent.data(), exponent.size());
  return out + exponent.size();
}

}  // namespace lyre
