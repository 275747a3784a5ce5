#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/narrow_vector.hpp"
#include "inference/model.hpp"

namespace lyre {

/// The stretches of a document in which two words count as occurring together.
struct Windows {
  static constexpr std::size_t kWholeDocument = SIZE_MAX;

  /// A window slides by one token. A document that is no longer, or is empty, is one window.
  std::size_t length = kWholeDocument;
  /// gensim takes a word for gone when one copy leaves the window, though another is still inside.
  bool as_gensim = false;
};

/// Counts the windows of a corpus that hold each of some topics' top words, and each pair from one topic.
/// The measures are gensim's, and are nothing for a topic of fewer than two words, or of none that occurs.
class alignas(64) Cooccurrence {
 public:
  Cooccurrence(std::span<const WordList> topics, Windows windows);

  /// Any id that is no top word only takes up its place.
  void add_document(NarrowSpan tokens);
  /// All that was counted, to add up with that of copies which were given other documents.
  [[nodiscard]] std::vector<std::uint64_t> counts() const;
  void set_counts(std::span<const std::uint64_t> counts);
  [[nodiscard]] std::size_t bytes() const;

  /// The mean over pairs of log((P(a, b) + eps) / P(a)), where a occurs and ranks above b. Meant for whole
  /// documents.
  [[nodiscard]] std::optional<double> u_mass(const WordList& topic) const;
  /// The same with eps added to the number of windows that hold both, not to their share.
  [[nodiscard]] std::optional<double> u_mass_of_counts(const WordList& topic) const;
  /// The mean over pairs of log((P(a, b) + eps) / (P(a) P(b))) / -log(P(a, b) + eps).
  [[nodiscard]] std::optional<double> npmi(const WordList& topic) const;
  /// The mean cosine between each word's vector of NPMI and the sum of those vectors.
  [[nodiscard]] std::optional<double> c_v(const WordList& topic) const;
  /// Top words that the corpus lacks. A pair with such a word has an NPMI of 0.
  [[nodiscard]] std::size_t absent_words() const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Partner {
    std::uint32_t slot;
    /// The windows that held both, over the spells that ended when this list's word left.
    std::uint64_t windows = 0;
  };
  struct TopWord {
    std::vector<Partner> partners;  ///< By rising slot.
    std::uint64_t windows = 0;
    std::uint64_t since = 0;  ///< The first window of its present spell.
    std::uint32_t copies = 0;
    std::uint32_t place = 0;  ///< In present_, while it has copies.
  };

  [[nodiscard]] std::uint32_t slot_of(WordId word) const {
    return word < slots_.size() ? slots_[word] : kNone;
  }
  void enter(std::uint32_t slot, std::uint64_t window);
  /// `window` is the first that does not have the word.
  void leave(std::uint32_t slot, std::uint64_t window);
  [[nodiscard]] double probability(WordId first, WordId second) const;
  [[nodiscard]] bool lacks_all(const WordList& topic) const;
  [[nodiscard]] double pair_npmi(WordId first, WordId second) const;

  Windows shape_;
  std::vector<std::uint32_t> slots_;  ///< By word.
  std::vector<TopWord> words_;        ///< By slot.
  std::vector<std::uint32_t> present_;
  std::uint64_t windows_ = 0;
};

/// Counts on several threads, each into a copy of its own.
class SharedCooccurrence {
 public:
  SharedCooccurrence(std::span<const WordList> topics, Windows windows, int most_threads);

  /// Fewer than were offered, if the copies would be large.
  [[nodiscard]] int threads() const { return static_cast<int>(copies_.size()); }
  void add(const Shard& shard, std::size_t first, std::size_t end, int thread);
  /// Over the threads and the ranks. Collective.
  [[nodiscard]] Cooccurrence sum(Communicator& world) &&;

 private:
  std::vector<Cooccurrence> copies_;
};

}  // namespace lyre
