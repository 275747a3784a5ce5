#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "corpus/text/language_detector.hpp"
#include "corpus/text/splitter.hpp"
#include "corpus/text/stemmer.hpp"
#include "corpus/text/stop_words.hpp"

namespace lyre::corpus {

/// Applies a Preparation, which must outlive it. For one thread.
class Tokenizer {
 public:
  enum class Fate : std::uint8_t { kKept, kPunctuation, kStopWord, kNumber, kTooShort };

  explicit Tokenizer(const Preparation& preparation);

  /// The first step: appends every word, and a kGap for each run of punctuation.
  void split(std::string_view text, std::vector<WordId>& out);
  /// The second, for a whole document: cuts clitics, joins phrases, the longest at each place, and appends
  /// the words that are kept, or their stems. It does nothing and returns false if the document's language
  /// cannot be told until the corpus's are settled.
  bool select(std::span<const WordId> words, std::vector<WordId>& out);

  /// Counts the document in the detector's poll while the corpus's languages are open, as select() does.
  std::optional<DocumentLanguages> languages_of(std::span<const WordId> words);
  /// A document's words as phrases would match them, with a kGap for each that is not kept. The result lasts
  /// until the next call.
  std::span<const WordId> pairable(std::span<const WordId> words);
  /// An entry of a list as it would be split in each language, with a space between words.
  std::vector<std::string> spellings_of(std::string_view entry);

  void add_phrases(std::span<const std::string> phrases);

  [[nodiscard]] Dictionary& words() { return splitter_.words; }
  [[nodiscard]] LanguageDetector& detector() { return detector_; }
  /// How many tokens select() has given this fate.
  [[nodiscard]] std::uint64_t tokens(Fate fate) const { return tokens_[static_cast<std::size_t>(fate)]; }

 private:
  /// What in a word depends on its document's language.
  enum Quirk : std::uint8_t { kApostrophe = 1, kCapitalI = 2 };

  struct Ruling {
    WordId plain = 0;  ///< The word that it is, but for its quirks.
    StopWords::Entry listed = 0;
    StopWords::Entry evidence = 0;  ///< Of a language: the word, or its clitic.
    Fate fate = Fate::kKept;        ///< Unless it is a stop word.
    std::uint8_t quirks = 0;
    bool begins_phrase = false;
    bool is_phrase = false;
  };
  struct Stems {
    Stemmer stemmer;
    std::vector<WordId> of_word{};
  };

  void rule_on_new_words();
  WordId add_ruled(std::string_view word);
  [[nodiscard]] Fate fate_by_shape(std::string_view word) const;
  [[nodiscard]] Fate fate_in(WordId word, LanguageSet languages) const;
  void resolve(std::span<const WordId> words, DocumentLanguages languages);
  void mark_stop_phrases();
  WordId take_phrase(std::span<const WordId> words, std::size_t& at) const;
  void stem(std::vector<WordId>& words, std::size_t from, std::size_t language);

  const Preparation& preparation_;
  Splitter splitter_;
  StopWords stop_words_;
  LanguageDetector detector_;
  std::vector<Ruling> rulings_;
  WordId stop_phrase_;                            ///< Stands for any, as kGap does for punctuation.
  std::unordered_map<std::size_t, Stems> stems_;  ///< By language.
  std::array<std::uint64_t, 5> tokens_{};

  // A trie: (node, word) leads to a node, which may end a phrase.
  std::unordered_map<std::uint64_t, std::uint32_t> steps_;
  std::vector<WordId> phrase_at_{kNoWord};

  // Of the document in hand.
  std::vector<StopWords::Entry> entries_;
  std::vector<WordId> resolved_;
};

}  // namespace lyre::corpus
