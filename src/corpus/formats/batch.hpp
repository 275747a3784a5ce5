#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/string_table.hpp"
#include "core/types.hpp"

namespace lyre::corpus {

/// A word's id, or, with kRepeat set, how many more times the word before it occurs. Counts stay folded
/// like this until they have passed every check, so a huge one costs nothing to refuse.
using Code = std::uint32_t;
inline constexpr Code kRepeat = 1U << 31U;

/// `count` is at most kMaxCount.
inline void append_entry(std::vector<Code>& codes, WordId word, std::uint64_t count) {
  if (count > 0) codes.push_back(word);
  if (count > 1) codes.push_back(kRepeat | static_cast<Code>(count - 1));
}

/// Calls visit(word, count).
template <typename Visit>
void for_each_entry(std::span<const Code> codes, Visit visit) {
  for (std::size_t at = 0; at < codes.size();) {
    const WordId word = codes[at++];
    const bool repeats = at < codes.size() && codes[at] >= kRepeat;
    visit(word, repeats ? std::uint64_t{codes[at++] - kRepeat} + 1 : 1);
  }
}

/// Calls visit(word, count) once for a word and again for its repeats, with no branch to mispredict.
template <typename Visit>
void for_each_code(std::span<const Code> codes, Visit visit) {
  WordId word = 0;
  for (const Code code : codes) {
    const Code repeats = 0 - (code >> 31U);
    word = (word & repeats) | (code & ~repeats);
    visit(word, (code & repeats & ~kRepeat) | (1 & ~repeats));
  }
}

inline std::uint64_t tokens_in(std::span<const Code> codes) {
  std::uint64_t tokens = 0;
  for (const Code code : codes) tokens += code >= kRepeat ? code - kRepeat : 1;
  return tokens;
}

/// What one block of input holds. A record is a document, or, in a matrix, a run of one's entries.
struct Batch {
  std::vector<Code> codes;
  std::vector<std::uint64_t> offsets{0};  ///< Record r has the codes from offsets[r] to offsets[r + 1].
  std::vector<DocumentId> documents;      ///< Of each record. Only a matrix's parser fills it.
  StringTable labels;                     ///< Empty, or for each record an id and then its metadata.
  StringTable texts;                      ///< Of each record as it was written, if the sink keeps them.
  std::size_t file = 0;
  std::size_t worker = 0;  ///< Whose dictionary numbers the words, if they were spelled out.

  [[nodiscard]] std::size_t records() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const Code> record(std::size_t index) const {
    return std::span(codes).subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }

  /// Replaces each record's codes with what rewrite(codes, out) appends.
  template <typename Rewrite>
  void rewrite_records(Rewrite rewrite) {
    std::vector<Code> rewritten;
    rewritten.reserve(codes.size());
    std::vector<std::uint64_t> ends{0};
    ends.reserve(offsets.size());
    for (std::size_t index = 0; index < records(); ++index) {
      rewrite(record(index), rewritten);
      ends.push_back(rewritten.size());
    }
    codes = std::vector<Code>(rewritten.begin(), rewritten.end());
    offsets = std::move(ends);
  }
};

using Batches = std::vector<Batch>;

}  // namespace lyre::corpus
