#pragma once

#include <cstddef>
#include <cstdint>

/// What input may not exceed, beside kMaxCount. docs/corpora.md states each.
namespace lyre::corpus {

/// A line, a table's row, or a file that is one document.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 20U;
inline constexpr std::uint64_t kMaxWords = 1'000'000'000;
inline constexpr std::uint64_t kMaxDocuments = 100'000'000'000;
inline constexpr std::size_t kMaxColumns = 100'000;
inline constexpr std::size_t kMaxNesting = 100;  ///< Of JSON, and of a workbook's XML.
inline constexpr std::size_t kMaxCompressions = 3;
inline constexpr std::size_t kMaxPhraseWords = 32;

/// The most documents, or words without a vocabulary file, that so many entries may claim. Unused ids cost
/// memory, so a few bytes must not be able to ask for billions.
constexpr std::uint64_t most_ids_for(std::uint64_t entries) { return 20'000'000 + (10 * entries); }

/// Real text packs to a tenth or a hundredth. Nor must a few bytes be able to ask for hours of reading.
inline constexpr std::uint64_t kMaxPacking = 500;
constexpr std::uint64_t most_unpacked_from(std::uint64_t stored) {
  return kMaxRecordBytes + (kMaxPacking * stored);
}

}  // namespace lyre::corpus
