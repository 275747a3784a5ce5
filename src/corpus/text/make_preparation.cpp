#include "corpus/text/make_preparation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "corpus/in_memory.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/limits.hpp"
#include "corpus/text/stop_lists.hpp"
#include "corpus/text/tokenizer.hpp"

namespace lyre::corpus {
namespace {

using WordList = std::vector<std::string>;

/// A line that begins with # and a blank, or with ##, is a comment; a hashtag is not.
template <typename Visit>
void for_each_listed_line(const std::filesystem::path& path, std::vector<std::string>& notes, Visit visit) {
  bool is_empty = true;
  const Block all = TextInput(path, "").rest(kMaxRecordBytes);
  for (std::string_view rest = all.text; !rest.empty();) {
    const std::string_view line = trimmed(take_line(rest));
    if (line.empty() || line == "#" || line.starts_with("# ") || line.starts_with("##")) continue;
    is_empty = false;
    try {
      visit(line);
    } catch (const ParseError& error) {
      throw all.error(error);
    }
  }
  if (is_empty) notes.push_back(path.string() + ": this list is empty");
}

const StopList* built_in_list(std::string_view language) {
  const auto found = std::ranges::find(stop_lists(), language, &StopList::language);
  return found == stop_lists().end() ? nullptr : &*found;
}

void add_built_in_words(const StopList& list, const Preparation& preparation, WordList& words) {
  for (std::string_view rest = list.words(preparation.version), word; !(word = take_field(rest)).empty();) {
    words.push_back(stop_speller(preparation)(word));
  }
}

Language language_of(std::string_view code, const Preparation& preparation) {
  Language language{.code = std::string(code), .stopwords = {}};
  if (const StopList* list = built_in_list(code)) {
    add_built_in_words(*list, preparation, language.stopwords);
  }
  sort_distinct(language.stopwords);
  return language;
}

/// Also takes a locale, such as pt_BR.
std::string stated_language(const CorpusOptions& options) {
  std::string code = ascii_lowercase(options.language.substr(0, options.language.find_first_of("-_")));
  if (code == "nb" || code == "nn") return "no";
  if (!is_language_code(code)) {
    throw InputError(fmt::format("corpus.language: {} is no ISO 639-1 code; those with a stop list are {}",
                                 shown(options.language), fmt::join(stop_list_names(), ", ")));
  }
  if (options.stem && !Stemmer(code).exists()) {
    throw InputError(fmt::format("corpus.stem: Snowball has no stemmer for {}", language_name(code)));
  }
  return code;
}

void choose_languages(const CorpusOptions& options, Preparation& preparation) {
  std::vector<Language>& languages = preparation.languages;
  if (!options.language.empty()) {
    languages = {language_of(stated_language(options), preparation)};
    if (!is_in_latin_script(languages[0])) languages.push_back(language_of("en", preparation));
    preparation.main_languages = 1;
  } else if (!options.pretokenized || preparation.stem || preparation.stops_by_language) {
    for (const StopList& list : stop_lists()) languages.push_back(language_of(list.language, preparation));
  }
}

/// Lists are also saved with commas, and from a spreadsheet with quotes.
WordList words_between_commas(std::string_view field) {
  const std::string bare = replaced(replaced(replaced(field, "\"", ""), ";", " "), ",", " ");
  WordList words;
  for (std::string_view rest = bare, word; !(word = take_field(rest)).empty();) words.emplace_back(word);
  return words;
}

/// Lists what becomes of a stop word in text: covid-19 is two words there, and "etc." is one.
void add_as_split(std::string_view word, Tokenizer& tokenizer, Preparation& preparation) {
  if (word.starts_with('\'') || word.ends_with('\'')) return;
  const bool is_tag = preparation.token_pattern.empty() && (word.starts_with('#') || word.starts_with('@'));
  for (const std::string& parts : tokenizer.spellings_of(word)) {
    if (parts.empty() || std::ranges::count(parts, ' ') >= static_cast<std::ptrdiff_t>(kMaxPhraseWords))
      continue;
    const std::string spelling = is_tag ? fmt::format("{} {}", word[0], parts) : parts;
    (spelling.find(' ') == std::string::npos ? preparation.stopwords : preparation.stop_phrases)
        .push_back(spelling);
  }
}

void read_stop_words(const WordList& lists, const WordList& words, bool splits, Preparation& preparation,
                     std::vector<std::string>& notes) {
  Preparation bare;  // It only splits.
  bare.token_pattern = preparation.token_pattern;
  for (const Language& language : preparation.languages) bare.languages.push_back({language.code, {}});
  std::optional<Tokenizer> tokenizer;
  const auto add_line = [&](std::string_view line) {
    if (splits && !tokenizer) tokenizer.emplace(bare);
    for (std::string_view field; !(field = take_field(line)).empty();) {
      const std::string spelling = stop_speller(preparation)(field);
      preparation.stopwords.push_back(spelling);
      std::ranges::copy(words_between_commas(spelling), std::back_inserter(preparation.stopwords));
      if (!splits) continue;
      const std::string typed =
          replaced(replaced(replaced(field, "\uff0c", ","), "\u3001", ","), "\u2019", "'");
      for (const std::string& word : words_between_commas(typed)) add_as_split(word, *tokenizer, preparation);
    }
  };
  std::ranges::for_each(words, add_line);
  for (const std::string& list : lists) {
    if (const StopList* built_in = built_in_list(list)) {
      add_built_in_words(*built_in, preparation, preparation.stopwords);
    } else if (list == "auto") {
      if (preparation.version == 1)
        add_built_in_words(*built_in_list("en"), preparation, preparation.stopwords);
    } else if (std::error_code ignored; std::filesystem::exists(list, ignored)) {
      for_each_listed_line(list, notes, add_line);
    } else {
      throw InputError(fmt::format("corpus.stopwords: {} is neither a file nor one of the languages {}", list,
                                   fmt::join(stop_list_names(), ", ")));
    }
  }
  sort_distinct(preparation.stopwords);
  sort_distinct(preparation.stop_phrases);
}

WordList read_phrases(const std::filesystem::path& path, Preparation preparation,
                      std::vector<std::string>& notes) {
  preparation.stop_phrases.clear();
  Tokenizer tokenizer(preparation);
  WordList phrases;
  for_each_listed_line(path, notes, [&](std::string_view line) {
    for (std::string& phrase :
         tokenizer.spellings_of(preparation.pretokenized ? std::string(line) : replaced(line, "_", " "))) {
      const auto words = static_cast<std::size_t>(std::ranges::count(phrase, ' ')) + 1;
      if (words > kMaxPhraseWords) {
        throw ParseError(line, fmt::format("a phrase may have {} words at most", kMaxPhraseWords));
      }
      if (words > 1) phrases.push_back(std::move(phrase));
    }
  });
  sort_distinct(phrases);
  return phrases;
}

}  // namespace

std::string_view key_that_needs_text(const CorpusOptions& options) {
  if (options.strip && !options.strip->empty()) return "corpus.strip";
  if (!options.token_pattern.empty()) return "corpus.token_pattern";
  if (options.stem) return "corpus.stem";
  if (options.chunk_words) return "corpus.chunk_words";
  return options.language.empty() ? "" : "corpus.language";
}

Preparation make_preparation(const CorpusOptions& options, bool is_text, std::vector<std::string>& notes) {
  const bool filters = is_text && !options.pretokenized;
  const WordList lists = options.stopwords.value_or(filters ? WordList{"auto"} : WordList{});
  Preparation preparation;
  // A key that release 1 lacked asks for another corpus than its run had, and the run will say so.
  if (options.as_release_1 && key_that_needs_text(options).empty()) preparation.version = 1;
  preparation.binarize = options.binarize;
  preparation.pretokenized = options.pretokenized;
  preparation.lowercase = options.lowercase && (!options.pretokenized || !options.token_pattern.empty());
  preparation.keep_numbers = options.keep_numbers || !filters;
  preparation.min_word_length = filters ? options.min_word_length : 1;
  if (preparation.version > 1 && is_text) {
    preparation.strip = options.strip.value_or(filters ? WordList{"urls", "emails", "markup"} : WordList{});
    preparation.token_pattern = options.token_pattern;
    preparation.stem = options.stem;
    preparation.stops_by_language = std::ranges::count(lists, "auto") != 0;
    choose_languages(options, preparation);
    // A wrong one is refused here, where the ranks agree on errors.
    if (!options.token_pattern.empty()) static_cast<void>(TokenPattern(options.token_pattern, false));
  }
  read_stop_words(lists, options.in_memory ? options.in_memory->stop_words : WordList(),
                  filters && preparation.version > 1, preparation, notes);
  if (!options.phrases.empty()) preparation.phrases = read_phrases(options.phrases, preparation, notes);
  return preparation;
}

}  // namespace lyre::corpus
