#include "corpus/text/stop_words.hpp"

#include <algorithm>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/text/lowercase.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {
namespace {

constexpr std::string_view kEnglishHomographs =
    "air bare bat bet bin bus cap car care co com come comment die dies dig don door end era falls fare fast "
    "go "
    "hat lake man men mere met mind mint need net non pie plus pole post pot pre pro pure raw sale save sea "
    "seal "
    "see self sense sit size solo son soy state sum super tale teen ten tie ton van visas wake want war word";

}  // namespace

StopSpeller stop_speller(const Preparation& preparation) {
  if (preparation.version == 1) return [](std::string_view word) { return normalized(word, true); };
  if (preparation.pretokenized) return lowercased;
  return [](std::string_view word) { return normalized_word(word, true); };
}

bool is_stop_word(const Preparation& preparation, std::string_view word) {
  return !preparation.stopwords.empty() &&
         std::ranges::binary_search(preparation.stopwords, stop_speller(preparation)(word));
}

StopWords::StopWords(const Preparation& preparation) : spell_(stop_speller(preparation)) {
  add("");
  for (const std::string& word : preparation.stopwords) {
    const Entry entry = add(word);
    listings_[entry].stops_in |= kEveryDocument;
  }
  for (std::size_t language = 0; language < preparation.languages.size(); ++language) {
    for (const std::string& word : preparation.languages[language].stopwords) {
      const Entry entry = add(word);
      if (preparation.stops_by_language) listings_[entry].stops_in |= only(language);
      // Lone letters abound in code and formulas.
      if (word.size() > 1) listings_[entry].shows |= only(language);
    }
  }
  for (std::string_view phrase : preparation.stop_phrases) {
    std::vector<Entry> words;
    while (!phrase.empty()) words.push_back(add(take_until(phrase, ' ')));
    if (words.empty()) continue;
    listings_[words[0]].begins_phrase = true;
    phrases_.emplace(words[0], words);
  }
  for (std::string_view rest = kEnglishHomographs; !rest.empty();)
    listings_[find(take_field(rest))].points = 0;
  listings_[0] = {};  // A list may have held something invisible, which is now empty.
}

StopWords::Entry StopWords::add(std::string_view spelling) {
  const Entry entry = spellings_.add(spelling);
  if (entry == listings_.size()) listings_.emplace_back().points = is_ascii(spelling) ? 1 : 2;
  return entry;
}

StopWords::Entry StopWords::find(std::string_view word) const {
  if (size() == 1) return 0;
  const WordId found = spellings_.find(spell_(word));
  return found == kNoWord ? 0 : found;
}

std::string_view StopWords::without_clitics(std::string_view word, LanguageSet languages) const {
  const auto is_listed = [&](std::string_view part) { return stops(find(part), languages); };
  if (word.find('\'') == std::string_view::npos || is_listed(word)) return word;
  const std::size_t after_first = word.find('\'') + 1;
  if (after_first < word.size() && is_listed(word.substr(0, after_first))) word.remove_prefix(after_first);
  const std::size_t last = word.rfind('\'');
  const bool leans = last != std::string_view::npos && last != 0 && is_listed(word.substr(last));
  return leans ? word.substr(0, last) : word;
}

std::size_t StopWords::phrase_length(std::span<const Entry> words) const {
  if (!listings_[words[0]].begins_phrase) return 0;
  std::size_t longest = 0;
  for (auto [at, end] = phrases_.equal_range(words[0]); at != end; ++at) {
    const std::vector<Entry>& phrase = at->second;
    if (phrase.size() <= words.size() && std::ranges::equal(phrase, words.first(phrase.size()))) {
      longest = std::max(longest, phrase.size());
    }
  }
  return longest;
}

}  // namespace lyre::corpus
