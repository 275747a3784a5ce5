#include "corpus/text/tokenizer.hpp"

#include <algorithm>

#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

/// No word has a blank.
constexpr std::string_view kStopPhraseSpelling = "\t";

std::uint64_t trie_step(std::uint32_t node, WordId word) { return (std::uint64_t{node} << 32U) | word; }

}  // namespace

Tokenizer::Tokenizer(const Preparation& preparation)
    : preparation_(preparation),
      splitter_(preparation),
      stop_words_(preparation),
      detector_(preparation, stop_words_),
      stop_phrase_(preparation.stop_phrases.empty() ? kGap : words().add(kStopPhraseSpelling)) {
  rule_on_new_words();
  rulings_[stop_phrase_].fate = Fate::kStopWord;
  rulings_[kGap].fate = Fate::kPunctuation;
  add_phrases(preparation.phrases);
}

Tokenizer::Fate Tokenizer::fate_by_shape(std::string_view word) const {
  if (splitter_.is_tag_mark(word)) return Fate::kPunctuation;
  const WordShape shape = shape_of(word);
  if (!shape.has_letter && !preparation_.keep_numbers) return Fate::kNumber;
  const bool is_dense = shape.has_ideograph || (shape.has_hangul && preparation_.version > 1);
  return shape.characters < preparation_.min_word_length && !is_dense ? Fate::kTooShort : Fate::kKept;
}

Tokenizer::Fate Tokenizer::fate_in(WordId word, LanguageSet languages) const {
  const Ruling& ruling = rulings_[word];
  const std::array fates{ruling.fate, Fate::kStopWord};  // A branch would be mispredicted half the time.
  return fates[static_cast<std::size_t>(stop_words_.stops(ruling.listed, languages))];
}

void Tokenizer::rule_on_new_words() {
  while (rulings_.size() < words().size()) {
    std::string word(words()[rulings_.size()]);  // Adding a word may move the dictionary's text.
    Ruling ruling{.plain = static_cast<WordId>(rulings_.size()),
                  .listed = stop_words_.find(word),
                  .fate = fate_by_shape(word)};
    ruling.evidence = ruling.listed;
    if (splitter_.keeps_capital_i() && word.find('I') != std::string::npos) {
      ruling.quirks |= kCapitalI;
      std::ranges::replace(word, 'I', 'i');
    }
    std::string_view plain = word;
    if (const std::size_t mark = word.find('\''); mark != std::string::npos && !preparation_.pretokenized) {
      plain = stop_words_.without_clitics(plain, 0);
      if (preparation_.stops_by_language) ruling.quirks |= kApostrophe;
      if (ruling.evidence == 0) ruling.evidence = stop_words_.find(word.substr(0, mark + 1));
    }
    if (stop_words_.shows(ruling.evidence) == 0) ruling.evidence = 0;
    if (plain != words()[ruling.plain]) ruling.plain = words().add(plain);
    rulings_.push_back(ruling);
  }
}

WordId Tokenizer::add_ruled(std::string_view word) {
  const WordId id = words().add(word);
  rule_on_new_words();
  return id;
}

void Tokenizer::split(std::string_view text, std::vector<WordId>& out) {
  std::size_t kept = out.size();
  splitter_.split(text, out);
  rule_on_new_words();
  bool follows_word = kept != 0 && out[kept - 1] != kGap;
  for (const WordId word : std::span(out).subspan(kept)) {
    const bool is_word = word != kGap;
    out[kept] = word;
    kept += static_cast<std::size_t>(is_word) | static_cast<std::size_t>(follows_word);
    follows_word = is_word;
  }
  out.resize(kept);
}

std::optional<DocumentLanguages> Tokenizer::languages_of(std::span<const WordId> words) {
  if (const auto foregone = detector_.foregone()) return foregone;
  entries_.resize(words.size());
  std::size_t listed = 0;
  for (const WordId word : words) {
    const StopWords::Entry entry = rulings_[word].evidence;
    entries_[listed] = entry;
    listed += entry != 0 ? 1 : 0;
  }
  return detector_.detect(stop_words_, std::span(entries_).first(listed),
                          words.size() - std::ranges::count(words, kGap));
}

/// Fills resolved_ with the words that these are in such a document.
void Tokenizer::resolve(std::span<const WordId> words, DocumentLanguages languages) {
  const bool is_turkic = languages.all != 0 && has_dotless_i(detector_.code(languages.first));
  const unsigned quirks = is_turkic ? kApostrophe | kCapitalI : kApostrophe;
  resolved_.resize(words.size());
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Ruling ruling = rulings_[words[at]];
    resolved_[at] = ruling.plain;
    if ((ruling.quirks & quirks) == 0) continue;
    const std::string spelling = (ruling.quirks & quirks & kCapitalI) != 0
                                     ? replaced(splitter_.words[words[at]], "I", "\u0131")
                                     : std::string(splitter_.words[ruling.plain]);
    resolved_[at] = add_ruled(stop_words_.without_clitics(spelling, languages.all));
  }
  if (stop_phrase_ != kGap) mark_stop_phrases();
}

void Tokenizer::mark_stop_phrases() {
  entries_.clear();
  for (const WordId word : resolved_) entries_.push_back(rulings_[word].listed);
  for (std::size_t at = 0; at < resolved_.size();) {
    const std::size_t length = stop_words_.phrase_length(std::span(entries_).subspan(at));
    for (WordId& word : std::span(resolved_).subspan(at, length)) {
      if (rulings_[word].fate != Fate::kPunctuation) word = stop_phrase_;
    }
    at += std::max<std::size_t>(length, 1);
  }
}

std::span<const WordId> Tokenizer::pairable(std::span<const WordId> words) {
  const DocumentLanguages languages = languages_of(words).value();
  resolve(words, languages);
  for (WordId& word : resolved_) word = fate_in(word, languages.all) == Fate::kKept ? word : kGap;
  return resolved_;
}

std::vector<std::string> Tokenizer::spellings_of(std::string_view entry) {
  std::vector<WordId> parts;
  split(entry, parts);
  if (!parts.empty() && parts.back() == kGap) parts.pop_back();
  const bool varies = std::ranges::any_of(parts, [&](WordId word) { return rulings_[word].quirks != 0; });
  std::vector<std::string> spellings;
  for (std::size_t language = 0; language < (varies ? preparation_.languages.size() : 1); ++language) {
    resolve(parts, {varies ? only(language) : 0, language});
    std::string& spelling = spellings.emplace_back();
    for (const WordId word : resolved_) spelling.append(spelling.empty() ? "" : " ").append(words()[word]);
  }
  return spellings;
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
    phrase_at_[node] = add_ruled(name);
    rulings_[phrase_at_[node]].is_phrase = true;
    rulings_[first].begins_phrase = true;
  }
}

/// The longest phrase at a place, or else the word there. Moves `at` to the last word that it covers.
WordId Tokenizer::take_phrase(std::span<const WordId> words, std::size_t& at) const {
  WordId word = words[at];
  std::uint32_t node = 0;
  for (std::size_t next = at; next < words.size(); ++next) {
    const auto step = steps_.find(trie_step(node, words[next]));
    if (step == steps_.end()) break;
    node = step->second;
    if (phrase_at_[node] == kNoWord) continue;
    word = phrase_at_[node];
    at = next;
  }
  return word;
}

void Tokenizer::stem(std::vector<WordId>& words, std::size_t from, std::size_t language) {
  if (!stems_.contains(language)) stems_.emplace(language, Stems{Stemmer(detector_.code(language))});
  Stems& stems = stems_.at(language);
  stems.of_word.resize(rulings_.size(), kNoWord);
  std::size_t kept = from;
  for (const WordId word : std::span(words).subspan(from)) {
    WordId& stem = stems.of_word[word];
    if (stem == kNoWord) {
      stem = rulings_[word].is_phrase ? word : add_ruled(stems.stemmer.stem(splitter_.words[word]));
    }
    // Topics show stems, so those are what users list.
    if (stop_words_.stops(rulings_[stem].listed, 0)) {
      ++tokens_[static_cast<std::size_t>(Fate::kStopWord)];
    } else {
      words[kept++] = stem;
    }
  }
  words.resize(kept);
}

bool Tokenizer::select(std::span<const WordId> words, std::vector<WordId>& out) {
  const std::optional<DocumentLanguages> languages = languages_of(words);
  if (!languages) return false;
  resolve(words, *languages);
  const std::size_t start = out.size();
  std::size_t kept = start;
  out.resize(start + words.size());
  for (std::size_t at = 0; at < words.size(); ++at) {
    const WordId word = rulings_[resolved_[at]].begins_phrase ? take_phrase(resolved_, at) : resolved_[at];
    const Fate fate = fate_in(word, languages->all);
    ++tokens_[static_cast<std::size_t>(fate)];
    out[kept] = word;
    kept += fate == Fate::kKept ? 1 : 0;
  }
  out.resize(kept);
  if (preparation_.stem) stem(out, start, languages->first);
  return true;
}

}  // namespace lyre::corpus
