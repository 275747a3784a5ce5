#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "corpus/text/dictionary.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre::corpus {

/// A bit for each of a preparation's languages.
using LanguageSet = std::uint64_t;
inline constexpr std::size_t kMaxLanguages = 63;
constexpr LanguageSet only(std::size_t language) { return LanguageSet{1} << language; }

/// Spells a word as a preparation's stop lists do, so that it matches in any case.
using StopSpeller = std::string (*)(std::string_view word);
StopSpeller stop_speller(const Preparation& preparation);
/// Whether every document loses it.
bool is_stop_word(const Preparation& preparation, std::string_view word);

/// All of a preparation's stop lists in one table.
class StopWords {
 public:
  /// A listed word's number. All other words have 0.
  using Entry = std::uint32_t;

  explicit StopWords(const Preparation& preparation);

  [[nodiscard]] std::size_t size() const { return listings_.size(); }
  [[nodiscard]] Entry find(std::string_view word) const;

  /// Whether a document in these languages loses it.
  [[nodiscard]] bool stops(Entry entry, LanguageSet languages) const {
    return (listings_[entry].stops_in & (languages | kEveryDocument)) != 0;
  }
  [[nodiscard]] std::string_view without_clitics(std::string_view word, LanguageSet languages) const;

  /// The languages that it is evidence for.
  [[nodiscard]] LanguageSet shows(Entry entry) const { return listings_[entry].shows; }
  /// How strong that evidence is: 1, or 2 outside ASCII, where chance seldom makes a word. 0 for what is also
  /// a common word of English, such as "die" or "care".
  [[nodiscard]] unsigned points(Entry entry) const { return listings_[entry].points; }

  /// How many of these words the longest stop phrase at their start covers, or 0.
  [[nodiscard]] std::size_t phrase_length(std::span<const Entry> words) const;

 private:
  static constexpr LanguageSet kEveryDocument = only(kMaxLanguages);

  struct Listing {
    LanguageSet stops_in = 0;
    LanguageSet shows = 0;
    std::uint8_t points = 0;
    bool begins_phrase = false;
  };

  Entry add(std::string_view spelling);

  StopSpeller spell_;
  Dictionary spellings_;
  std::vector<Listing> listings_;
  std::unordered_multimap<Entry, std::vector<Entry>> phrases_;  ///< By their first words.
};

}  // namespace lyre::corpus
