#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "corpus/options.hpp"
#include "corpus/text/splitter.hpp"

namespace lyre::corpus {

/// Reads the lists that the options name. Input that is not text has no defaults: nothing is removed unless
/// asked.
Preparation make_preparation(const CorpusOptions& options, bool is_text);

/// Stop words match in any case.
bool is_stop_word(const Preparation& preparation, std::string_view word);

/// Applies a Preparation, which must outlive it. For one thread.
class Tokenizer {
 public:
  enum class Fate : std::uint8_t { kKept, kPunctuation, kStopWord, kNumber, kTooShort };

  explicit Tokenizer(const Preparation& preparation);

  /// The first step: appends every word, less its clitics, and a kGap for each run of punctuation.
  void split(std::string_view text, std::vector<WordId>& out);
  /// The second: joins phrases, the longest at each place, and appends the words that are kept.
  void select(std::span<const WordId> words, std::vector<WordId>& out);

  void add_phrases(std::span<const std::string> phrases);

  [[nodiscard]] Dictionary& words() { return splitter_.words; }
  [[nodiscard]] bool keeps(WordId word) const { return rulings_[word].fate == Fate::kKept; }
  /// How many tokens select() has given this fate.
  [[nodiscard]] std::uint64_t tokens(Fate fate) const { return tokens_[static_cast<std::size_t>(fate)]; }

 private:
  struct Ruling {
    WordId stem = 0;
    Fate fate = Fate::kKept;
    bool begins_phrase = false;
  };

  void rule_on_new_words();
  [[nodiscard]] std::string_view without_clitics(std::string_view word) const;
  [[nodiscard]] Fate fate_of(std::string_view word) const;

  const Preparation& preparation_;
  Splitter splitter_;
  std::vector<Ruling> rulings_;
  std::array<std::uint64_t, 5> tokens_{};

  // A trie: (node, word) leads to a node, which may end a phrase.
  std::unordered_map<std::uint64_t, std::uint32_t> steps_;
  std::vector<WordId> phrase_at_{kNoWord};
};

}  // namespace lyre::corpus
