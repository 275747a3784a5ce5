#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/large_vector.hpp"
#include "core/parallel.hpp"
#include "core/shard.hpp"
#include "core/types.hpp"

namespace lyre {

/// Tokens in runs that share a row: run i is of rows[i], and has the places from offsets[i] to offsets[i +
/// 1]. The rows rise, and no run is empty.
struct Runs {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint64_t> offsets{0};

  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] std::uint64_t tokens() const { return offsets.back() - offsets.front(); }
};

/// Numbers the words that a shard uses, in a bit and a half for each word of the vocabulary. A shard of a
/// large job lacks most of a large vocabulary. Where the vocabulary is small, each word keeps its id.
class UsedWords {
 public:
  UsedWords(const Shard& shard, std::size_t vocabulary_size, int threads);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool has_number(WordId word) const {
    return bits_.empty() || (bits_[word / 64] & bit(word)) != 0;
  }
  [[nodiscard]] std::uint32_t number(WordId word) const {
    return bits_.empty() ? word : before_[word / 64] + count_ones(bits_[word / 64] & (bit(word) - 1));
  }

 private:
  static std::uint64_t bit(WordId word) { return std::uint64_t{1} << (word % 64U); }
  /// In a build for any x86-64, std::popcount is a call into a library.
  static std::uint32_t count_ones(std::uint64_t bits) {
    bits -= (bits >> 1U) & 0x5555555555555555ULL;
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2U) & 0x3333333333333333ULL);
    return (((bits + (bits >> 4U)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL) >> 56U;
  }

  std::size_t size_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint32_t> before_;
};

/// A counting sort of the tokens of listed words, by list, then by word, then as in the shard.
///
/// Threads take a range of documents each, with a counter for each word in use. Where those would take more
/// than two bytes for a token, the ranges are fewer, and the threads of a range share out its words.
class WordSort {
 public:
  /// The documents numbered `round` modulo `rounds`, whose tokens take the places from `first_place`.
  struct Documents {
    std::uint32_t round = 0;
    std::uint32_t rounds = 1;
    std::uint64_t first_place = 0;
  };

  /// `shard` and `used` outlive the sort. No word may be listed twice.
  WordSort(const Shard& shard, const UsedWords& used, Documents documents,
           std::span<const std::span<const WordId>> word_lists, int threads);

  /// For each list, with its words' indices as the rows.
  std::vector<Runs> runs;

  /// Calls visit(document, index in the shard, place) for each listed token, from all threads. Only once.
  template <typename Visit>
  void place_tokens(Visit visit) {
    for_each_token([visit](std::uint32_t document, std::uint64_t token, std::uint64_t& next) {
      if (next >= kPlaced) visit(document, token, next++ - kPlaced);
    });
  }

 private:
  /// Tells a listed word's next place from the count of a word that is not listed.
  static constexpr std::uint64_t kPlaced = std::uint64_t{1} << 63U;

  template <typename Visit>
  void for_each_token(Visit visit) {
    shard_->words.span().visit([&](auto words) { for_each_token(words.data(), visit); });
  }

  template <typename Stored, typename Visit>
  void for_each_token(const Stored* words, Visit visit) {
    parallel_for(threads_, counters_.size() * word_shares_, [&, words](std::size_t index, int /*thread*/) {
      const std::size_t range = index / word_shares_;
      const std::size_t share = index % word_shares_;
      const std::size_t share_mask = word_shares_ - 1;
      const std::size_t rounds = documents_.rounds;
      std::uint64_t* const counters = counters_[range].data();
      std::size_t document = cuts_[range] + ((documents_.round + rounds - (cuts_[range] % rounds)) % rounds);
      for (; document < cuts_[range + 1]; document += rounds) {
        const std::uint64_t end = shard_->offsets[document + 1];
        for (std::uint64_t token = shard_->offsets[document]; token < end; ++token) {
          // Neighbouring words go together, because their counters share cache lines.
          if ((words[token] / 64 & share_mask) != share) continue;
          visit(static_cast<std::uint32_t>(document), token, counters[used_->number(words[token])]);
        }
      }
    });
  }

  const Shard* shard_;
  const UsedWords* used_;
  Documents documents_;
  int threads_;
  std::size_t word_shares_ = 1;    ///< A power of two.
  std::vector<std::size_t> cuts_;  ///< Between the ranges of documents.
  std::vector<LargeVector<std::uint64_t>> counters_;
};

}  // namespace lyre
