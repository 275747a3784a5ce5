#include "corpus/text/tokenizer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "corpus/io/text_input.hpp"
#include "corpus/limits.hpp"
#include "corpus/text/stop_lists.hpp"

namespace lyre::corpus {
namespace {

std::uint64_t trie_step(std::uint32_t node, WordId word) { return (std::uint64_t{node} << 32U) | word; }

/// A line that begins with # and a blank, or with ##, is a comment; a hashtag is not.
template <typename Visit>
void for_each_listed_line(const std::filesystem::path& path, Visit visit) {
  Block all = TextInput(path, "").rest(kMaxRecordBytes);
  repair_utf8(all.text);
  for (std::string_view rest = all.text; !rest.empty();) {
    const std::string_view line = trimmed(take_line(rest));
    if (line.empty() || line == "#" || line.starts_with("# ") || line.starts_with("##")) continue;
    try {
      visit(line);
    } catch (const ParseError& error) {
      throw all.error(error);
    }
  }
}

std::vector<std::string> read_stop_words(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  const auto add_all = [&](std::string_view text) {
    for (std::string_view field; !(field = take_field(text)).empty();) {
      words.push_back(normalized(field, true));
      // Lists are also saved with commas, and from a spreadsheet with quotes.
      std::string bare = replaced(replaced(replaced(words.back(), "\"", ""), ";", ","), ",", " ");
      for (std::string_view rest = bare, word; !(word = take_field(rest)).empty();) words.emplace_back(word);
    }
  };
  for (const std::string& list : lists) {
    const auto built_in = std::ranges::find(stop_lists(), list, &StopList::language);
    if (built_in != stop_lists().end()) {
      add_all(built_in->words);
    } else if (std::error_code ignored; std::filesystem::exists(list, ignored)) {
      for_each_listed_line(list, add_all);
    } else {
      throw InputError(fmt::format("corpus.stopwords: {} is neither a file nor one of the languages {}", list,
                                   fmt::join(stop_list_names(), ", ")));
    }
  }
  sort_distinct(words);
  return words;
}

std::vector<std::string> read_phrases(const std::filesystem::path& path, const Preparation& preparation) {
  Tokenizer tokenizer(preparation);
  std::vector<std::string> phrases;
  for_each_listed_line(path, [&](std::string_view line) {
    std::vector<WordId> words;
    tokenizer.split(preparation.pretokenized ? std::string(line) : replaced(line, "_", " "), words);
    if (!words.empty() && words.back() == kGap) words.pop_back();
    if (words.size() > kMaxPhraseWords) {
      throw ParseError(line, fmt::format("a phrase may have {} words at most", kMaxPhraseWords));
    }
    if (words.size() < 2) return;
    std::string& phrase = phrases.emplace_back();
    for (const WordId word : words) phrase.append(phrase.empty() ? "" : " ").append(tokenizer.words()[word]);
  });
  sort_distinct(phrases);
  return phrases;
}

}  // namespace

Preparation make_preparation(const CorpusOptions& options, bool is_text) {
  const bool filters = is_text && !options.pretokenized;
  Preparation preparation;
  preparation.pretokenized = options.pretokenized;
  preparation.lowercase = options.lowercase && !options.pretokenized;
  preparation.keep_numbers = options.keep_numbers || !filters;
  preparation.min_word_length = filters ? options.min_word_length : 1;
  using Lists = std::vector<std::string>;
  preparation.stopwords = read_stop_words(options.stopwords.value_or(filters ? Lists{"en"} : Lists{}));
  if (!options.phrases.empty()) preparation.phrases = read_phrases(options.phrases, preparation);
  return preparation;
}

bool is_stop_word(const Preparation& preparation, std::string_view word) {
  return !preparation.stopwords.empty() &&
         std::ranges::binary_search(preparation.stopwords, normalized(word, true));
}

Tokenizer::Tokenizer(const Preparation& preparation)
    : preparation_(preparation), splitter_(preparation), rulings_{{kGap, Fate::kPunctuation}} {
  add_phrases(preparation.phrases);
}

std::string_view Tokenizer::without_clitics(std::string_view word) const {
  if (preparation_.pretokenized || word.find('\'') == std::string_view::npos ||
      is_stop_word(preparation_, word)) {
    return word;
  }
  const std::size_t after_first = word.find('\'') + 1;
  if (after_first < word.size() && is_stop_word(preparation_, word.substr(0, after_first))) {
    word.remove_prefix(after_first);
  }
  const std::size_t last = word.rfind('\'');
  const bool leans =
      last != std::string_view::npos && last != 0 && is_stop_word(preparation_, word.substr(last));
  return leans ? word.substr(0, last) : word;
}

Tokenizer::Fate Tokenizer::fate_of(std::string_view word) const {
  if (is_stop_word(preparation_, word)) return Fate::kStopWord;
  const WordShape shape = shape_of(word);
  if (!shape.has_letter && !preparation_.keep_numbers) return Fate::kNumber;
  return shape.characters < preparation_.min_word_length && !shape.has_ideograph ? Fate::kTooShort
                                                                                 : Fate::kKept;
}

void Tokenizer::rule_on_new_words() {
  while (rulings_.size() < words().size()) {
    const std::string word(words()[rulings_.size()]);  // Adding its stem may move the dictionary's text.
    rulings_.push_back({words().add(without_clitics(word)), fate_of(word)});
  }
}

void Tokenizer::split(std::string_view text, std::vector<WordId>& out) {
  std::size_t kept = out.size();
  splitter_.split(text, out);
  rule_on_new_words();
  for (std::size_t at = kept; at < out.size(); ++at) {
    const WordId word = out[at];
    if (word != kGap || (kept != 0 && out[kept - 1] != kGap)) out[kept++] = rulings_[word].stem;
  }
  out.resize(kept);
}

void Tokenizer::add_phrases(std::span<const std::string> phrases) {
  for (const std::string& phrase : phrases) {
    std::uint32_t node = 0;
    WordId first = kNoWord;
    std::string name;
    for (std::string_view rest = phrase; !rest.empty();) {
      const std::string_view part = take_until(rest, ' ');
      const WordId word = words().add(part);
      if (first == kNoWord) first = word;
      if (word != kGap) name.append(name.empty() ? "" : "_").append(part);
      node = steps_.try_emplace(trie_step(node, word), phrase_at_.size()).first->second;
      if (node == phrase_at_.size()) phrase_at_.push_back(kNoWord);
    }
    if (first == kNoWord) continue;
    phrase_at_[node] = words().add(name);
    rule_on_new_words();
    rulings_[first].begins_phrase = true;
  }
}

void Tokenizer::select(std::span<const WordId> words, std::vector<WordId>& out) {
  for (std::size_t at = 0; at < words.size();) {
    WordId word = words[at];
    std::size_t end = at + 1;
    std::uint32_t node = 0;
    for (std::size_t next = at; rulings_[words[at]].begins_phrase && next < words.size(); ++next) {
      const auto step = steps_.find(trie_step(node, words[next]));
      if (step == steps_.end()) break;
      node = step->second;
      if (phrase_at_[node] == kNoWord) continue;
      word = phrase_at_[node];
      end = next + 1;
    }
    ++tokens_[static_cast<std::size_t>(rulings_[word].fate)];
    if (keeps(word)) out.push_back(word);
    at = end;
  }
}

}  // namespace lyre::corpus
