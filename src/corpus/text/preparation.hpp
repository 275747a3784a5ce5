#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lyre {

/// A language's function words, normalised and sorted.
struct Language {
  std::string code;  ///< ISO 639-1.
  std::vector<std::string> stopwords;

  bool operator==(const Language&) const = default;
};

/// How text becomes words. It is complete in itself and names no file, so a model can carry it and replay
/// it on new text.
struct Preparation {
  /// Names the rules by which text is split and normalised. Release 1 had version 1, and a release that
  /// changes them must keep the old ones.
  static constexpr int kNewestVersion = 2;
  int version = kNewestVersion;

  std::vector<std::string> strip;  ///< Of urls, emails, markup and mentions.
  std::string token_pattern;
  bool pretokenized = false;  ///< Split at blanks and keep each token as it is.
  bool lowercase = true;
  bool keep_numbers = false;
  std::uint32_t min_word_length = 2;
  bool stem = false;

  /// Those that a document may be in, the commonest first.
  std::vector<Language> languages;
  /// One that is too short to tell is in one of the first so many. 0 while a corpus is first read.
  std::uint32_t main_languages = 0;
  bool stops_by_language = false;  ///< A document loses the stop words of its own languages.

  // Normalised and sorted, with a space between the words of a phrase.
  std::vector<std::string> stopwords;     ///< Which every document loses.
  std::vector<std::string> stop_phrases;  ///< Stop words that are split, such as covid-19.
  std::vector<std::string> phrases;

  /// The corpus was libsvm with ids from 0, which a new file that lacks word 0 cannot show.
  bool libsvm_from_zero = false;
  /// Of the corpus, if it was a table. New documents must have them too.
  std::vector<std::string> text_columns;
  bool from_text = false;  ///< Not from counts, which have no word order.
  bool binarize = false;   ///< A word counts once in a document.

  bool operator==(const Preparation&) const = default;
};

/// Versioned JSON.
std::string to_json(const Preparation& preparation);
/// The empty string gives the defaults of version 1. Damaged or newer text is an InputError.
Preparation preparation_from_json(std::string_view json);

}  // namespace lyre
