#pragma once

#include <cstdint>

namespace lyre {

/// What random numbers are for. Streams with different purposes are independent.
enum class Purpose : std::uint8_t { kStart, kSampling, kHeldOut, kGenerate, kInference };

/// SplitMix64's output function: a bijection in which each input bit flips half the output bits.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

/// The low 24 bits as a float in [0, 1).
constexpr float unit_float(std::uint64_t bits) {
  return static_cast<float>(static_cast<std::int32_t>(bits & 0xffffffU)) * 0x1p-24F;
}

/// A SplitMix64 stream named by a seed, a purpose and any number of keys, such as an iteration and a
/// position. Nothing depends on a clock or a thread, so a run repeats and resumes with no stored state.
/// Everything is constexpr, which lets device code use it too.
class Random {
 public:
  constexpr Random(std::uint64_t seed, Purpose purpose)
      : state_(scramble(scramble(seed + kStep) + static_cast<std::uint64_t>(purpose))) {}

  /// An independent stream for one key.
  [[nodiscard]] constexpr Random keyed(std::uint64_t key) const {
    Random stream = *this;
    stream.state_ = scramble(state_ ^ scramble(key + kStep));
    return stream;
  }

  /// What next() would give after `index` other calls.
  [[nodiscard]] constexpr std::uint64_t at(std::uint64_t index) const {
    return scramble(state_ + ((index + 1) * kStep));
  }

  constexpr std::uint64_t next() { return scramble(state_ += kStep); }

  /// Uniform in [0, 1).
  constexpr double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// Uniform in [0, bound). The bias is under bound / 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) { return next() % bound; }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15ULL;
  std::uint64_t state_;
};

}  // namespace lyre
