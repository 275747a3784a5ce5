// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_SHARED_TOPICS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_SHARED_TOPICS_INL
#undef LYRE_CPU_SHARED_TOPICS_INL
#else
#define LYRE_CPU_SHARED_TOPICS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstdint>

#include "cpu/rows/outer_row.hpp"
#include "cpu/rows/sparse_rows.hpp"

// Looking up a weight costs far more than testing many topics against a bitmap, and a document and a word
// share few topics. Highway 1.0 lacks these lookups and packs, hence the intrinsics.

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

using NarrowEntry = SparseRows<std::uint16_t>::Entry;
inline constexpr std::uint32_t kTestedAtOnce = 2 * kBlock;

/// Some slots of a row, from a multiple of kTestedAtOnce on.
struct Stretch {
  const NarrowEntry* row;
  std::uint32_t first;
  std::uint32_t size;  ///< From 1 to kTestedAtOnce.

  /// The first or the second. Past the row's end, the first stands in.
  [[nodiscard]] const NarrowEntry* block(std::uint32_t number) const {
    return row + first + ((size - 1) & (number * kBlock));
  }
};

/// A bit for each slot whose topic passes the filter.
inline std::uint32_t test_topics(Stretch stretch, const OuterRow::Filter& filter);
/// Copies the entries that `bits` names, and their slots. It may spoil kBlock more places of each list.
inline void keep_entries(Stretch stretch, std::uint32_t bits, NarrowEntry* kept, std::uint16_t* slots);

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
inline constexpr bool kCanFilter = true;

HWY_INLINE std::uint32_t test_topics(Stretch stretch, const OuterRow::Filter& filter) {
  const __m512i low_bits = _mm512_load_si512(filter.data());
  const __m512i high_bits = _mm512_load_si512(filter.data() + (filter.size() / 2));
  const auto test = [&](std::uint32_t number) HWY_ATTR -> std::uint32_t {
    // Both instructions use only the low five bits of their index, which takes the topic modulo 1,024.
    const __m512i block = _mm512_load_si512(stretch.block(number));
    const __m512i words = _mm512_permutex2var_epi32(low_bits, _mm512_srli_epi32(block, 5), high_bits);
    return _mm512_test_epi32_mask(_mm512_rorv_epi32(words, block), _mm512_set1_epi32(1));
  };
  return _bzhi_u32(test(0) | (test(1) << kBlock), stretch.size);
}

HWY_INLINE void keep_entries(Stretch stretch, std::uint32_t bits, NarrowEntry* kept, std::uint16_t* slots) {
  const __m512i in_block = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
#pragma GCC unroll 2
  for (std::uint32_t number = 0; number < 2; ++number) {
    const auto mask = static_cast<__mmask16>(bits >> (number * kBlock));
    const std::size_t place = std::popcount(_bzhi_u32(bits, number * kBlock));
    const __m512i numbers = _mm512_or_si512(
        in_block, _mm512_set1_epi32(static_cast<std::int32_t>(stretch.first + (number * kBlock))));
    _mm512_storeu_si512(kept + place,
                        _mm512_maskz_compress_epi32(mask, _mm512_load_si512(stretch.block(number))));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(slots + place),
                        _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(mask, numbers)));
  }
}

#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
inline constexpr bool kCanFilter = true;

HWY_INLINE std::uint32_t test_topics(Stretch stretch, const OuterRow::Filter& filter) {
  const auto topics_of = [&](std::uint32_t number) HWY_ATTR {
    const auto* const halves = reinterpret_cast<const __m256i*>(stretch.block(number));
    const __m256i low_bits = _mm256_set1_epi32(1023);
    return _mm256_packus_epi32(_mm256_and_si256(halves[0], low_bits), _mm256_and_si256(halves[1], low_bits));
  };
  const __m256i low = topics_of(0);
  const __m256i high = topics_of(1);
  const __m256i bytes = _mm256_packus_epi16(_mm256_srli_epi16(low, 3), _mm256_srli_epi16(high, 3));
  const __m256i sevens = _mm256_set1_epi16(7);
  const __m256i bits = _mm256_packus_epi16(_mm256_and_si256(low, sevens), _mm256_and_si256(high, sevens));

  // A shuffle looks among 16 bytes, and the next three bits of a byte's number choose among eight of those.
  const auto look = [&](std::size_t part) HWY_ATTR {
    return _mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(reinterpret_cast<const __m128i*>(filter.data())[part]), bytes);
  };
  const auto among_two = [&](std::size_t part) HWY_ATTR {
    return _mm256_blendv_epi8(look(part), look(part + 1), _mm256_slli_epi16(bytes, 3));
  };
  const auto among_four = [&](std::size_t part) HWY_ATTR {
    return _mm256_blendv_epi8(among_two(part), among_two(part + 2), _mm256_slli_epi16(bytes, 2));
  };
  const __m256i found = _mm256_blendv_epi8(among_four(0), among_four(4), _mm256_slli_epi16(bytes, 1));
  const __m256i wanted =
      _mm256_shuffle_epi8(_mm256_set1_epi64x(static_cast<std::int64_t>(0x8040201008040201ULL)), bits);
  const __m256i passes = _mm256_cmpeq_epi8(_mm256_and_si256(found, wanted), wanted);
  // Packing works within the halves of a vector.
  const __m256i in_order = _mm256_permutevar8x32_epi32(passes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  return _bzhi_u32(_mm256_movemask_epi8(in_order), stretch.size);
}

HWY_INLINE void keep_entries(Stretch stretch, std::uint32_t bits, NarrowEntry* kept, std::uint16_t* slots) {
  // For each byte, the numbers of its set bits.
  static constexpr std::array<std::uint64_t, 256> kSetBits = [] {
    std::array<std::uint64_t, 256> lists{};
    for (std::size_t byte = 1; byte < lists.size(); ++byte)
      lists[byte] = (lists[byte & (byte - 1)] << 8U) | static_cast<std::uint64_t>(std::countr_zero(byte));
    return lists;
  }();
  const __m128i first = _mm_set1_epi16(static_cast<std::int16_t>(stretch.first));
  std::size_t place = 0;
#pragma GCC unroll 4
  for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
    const std::uint64_t byte = (bits >> (8 * quarter)) & 0xffU;
    const auto* const listed = reinterpret_cast<const __m128i*>(&kSetBits[byte]);
    const __m256i entries = reinterpret_cast<const __m256i*>(stretch.block(quarter / 2))[quarter % 2];
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(kept + place),
                        _mm256_permutevar8x32_epi32(entries, _mm256_cvtepu8_epi32(_mm_loadl_epi64(listed))));
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(slots + place),
        _mm_add_epi16(_mm_cvtepu8_epi16(_mm_loadl_epi64(listed)),
                      _mm_add_epi16(first, _mm_set1_epi16(static_cast<std::int16_t>(8 * quarter)))));
    place += std::popcount(byte);
  }
}

#else
inline constexpr bool kCanFilter = false;
#endif

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
