#pragma once

#include <cstdint>

namespace lyre::cpu {

/// The uniform draws of several turns, spread from one number of the batch's stream. It multiplies only
/// 32-bit numbers, which every vector unit does quickly.
struct TurnNumbers {
  /// Places a proposal.
  [[nodiscard]] float for_point(std::uint32_t number) const { return uniform(key, number); }
  /// Accepts or rejects it.
  [[nodiscard]] float for_acceptance(std::uint32_t number) const { return uniform(key >> 32U, number); }
  /// Seeds any further draws, and must be scrambled first.
  [[nodiscard]] std::uint64_t for_more(std::uint32_t number) const { return key + number; }

  std::uint64_t key = 0;

 private:
  /// A Weyl sequence through MurmurHash3's finaliser, whose last step only mends the low bits.
  static float uniform(std::uint32_t start, std::uint32_t number) {
    std::uint32_t bits = start + (number * 0x9e3779b9U);
    bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
    return static_cast<float>(static_cast<std::int32_t>(bits >> 8U)) * 0x1p-24F;
  }
};

}  // namespace lyre::cpu
