#include "corpus/formats/vocabulary_file.hpp"

#include <fmt/format.h>

#include <vector>

#include "corpus/formats/vocabulary_table.hpp"
#include "corpus/io/input_files.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/text/dictionary.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kMaxVocabularyBytes = std::size_t{16} << 30U;
constexpr std::uint64_t kMaxUnlistedIds = 1'000'000;

/// Cell Ranger's files share whatever comes before "matrix.mtx".
std::filesystem::path beside_matrix(const std::filesystem::path& corpus, std::string_view ending,
                                    const std::set<std::filesystem::path>& among) {
  constexpr std::string_view kMatrix = "matrix.mtx";
  std::string name = bare_name(corpus);
  if (!name.ends_with(kMatrix)) return {};
  return stored_as(corpus.parent_path(), name.replace(name.size() - kMatrix.size(), kMatrix.size(), ending),
                   among);
}

bool lists_features(const std::filesystem::path& path) {
  return bare_name(path).ends_with("features.tsv") || bare_name(path).ends_with("genes.tsv");
}

/// One word a line. What follows a tab, or BigARTM's " @modality", is not part of it.
StringTable plain_words(std::string_view text) {
  // Growing would hold old and new at once, and set a rank's peak memory.
  StringTable words;
  words.text.reserve(text.size());
  words.offsets.reserve(count_lines(text) + 2);
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (trimmed(line).empty())
      throw ParseError(line, "a blank line, where the vocabulary should have a word");
    std::string_view rest = trimmed(line);
    const std::string_view word = take_until(rest, '\t');
    words.push_back(trimmed(word.substr(0, word.find(" @"))));
  }
  return words;
}

/// An id, a name and a type. Names repeat, so later ones get their id added.
StringTable feature_names(std::string_view text) {
  Dictionary seen;
  StringTable words;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const std::string_view id = trimmed(take_until(line, '\t'));
    std::string_view name = trimmed(take_until(line, '\t'));
    if (name.empty()) name = id;
    const std::size_t known = seen.size();
    words.push_back(seen.add(name) == known ? std::string(name) : fmt::format("{}_{}", name, id));
  }
  return words;
}

struct NumberedWord {
  std::string_view word;
  std::optional<std::uint64_t> id;
  bool from_zero = false;
};

/// LightLDA's and gensim's "id TAB word TAB frequency", with ids from 0, or "id TAB word".
NumberedWord id_then_word(std::string_view line) {
  const std::optional<std::uint64_t> id = whole_number(take_until(line, '\t'));
  const std::string_view word = take_until(line, '\t');
  return {word, word.empty() ? std::nullopt : id, !line.empty()};
}

/// Harp's "word id".
NumberedWord word_then_id(std::string_view line) {
  const std::size_t blank = line.find_last_of(" \t");
  if (blank == std::string_view::npos) return {};
  return {trimmed(line.substr(0, blank)), whole_number(line.substr(blank + 1))};
}

/// An id that is not listed is its own name.
StringTable numbered_words(std::string_view text, NumberedWord (*read)(std::string_view),
                           std::uint32_t first_id) {
  const std::uint64_t most = kMaxUnlistedIds + (100 * count_lines(text));
  std::vector<std::string_view> by_id;
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (line.empty()) continue;
    const auto [word, id, from_zero] = read(line);
    if (!id) throw ParseError(line, fmt::format("expected a word and its id, but found {}", shown(line)));
    const std::uint64_t index = *id - (from_zero ? 0 : first_id);
    if (index >= most)
      throw ParseError(line, fmt::format("the id {} is not from {} to {}", *id, first_id, most));
    by_id.resize(std::max<std::size_t>(by_id.size(), index + 1));
    if (!by_id[index].empty()) throw ParseError(line, fmt::format("the id {} is given twice", *id));
    by_id[index] = word;
  }
  StringTable words;
  for (const std::string_view word : by_id)
    words.push_back(word.empty() ? std::to_string(words.size() + first_id) : word);
  return words;
}

}  // namespace

std::filesystem::path vocabulary_among(const std::filesystem::path& corpus,
                                       const std::set<std::filesystem::path>& among) {
  const std::string name = bare_name(corpus);
  const auto stored = [&](const std::string& wanted) {
    return stored_as(corpus.parent_path(), wanted, among);
  };
  for (const std::filesystem::path& found :
       {stored(name + ".vocab"), name.starts_with("docword") ? stored("vocab" + name.substr(7)) : "",
        name.ends_with(".libsvm") ? stored(name.substr(0, name.size() - 6) + "dict") : "",
        beside_matrix(corpus, "features.tsv", among), beside_matrix(corpus, "genes.tsv", among)}) {
    if (!found.empty()) return found;
  }
  return {};
}

std::filesystem::path barcodes_among(const std::filesystem::path& corpus,
                                     const std::set<std::filesystem::path>& among) {
  return beside_matrix(corpus, "barcodes.tsv", among);
}

std::filesystem::path vocabulary_beside(const std::filesystem::path& corpus) {
  return vocabulary_among(corpus, {});
}
std::filesystem::path barcodes_beside(const std::filesystem::path& corpus) {
  return barcodes_among(corpus, {});
}

bool named_as_vocabulary(const std::filesystem::path& path) {
  const std::string name = bare_name(path);
  return name.starts_with("vocab") || name.starts_with("wordmap") || name.ends_with(".vocab") ||
         name.ends_with(".dict") || lists_features(path);
}

StringTable read_vocabulary(const std::filesystem::path& path, const CorpusOptions& options,
                            std::uint32_t first_id, std::span<const std::uint64_t> sizes) {
  Block all = TextInput(std::make_unique<ByteSource>(path), options.encoding, options.as_release_1)
                  .rest(kMaxVocabularyBytes);
  while (!all.text.empty() && is_blank(all.text.back())) all.text.pop_back();
  all.text += '\n';
  std::string_view text = std::string_view(all.text).substr(0, all.text.size() - 1);
  const VocabularyHints hints{options.header, sizes};
  const auto below_header = [&] {
    if (!options.as_release_1 && list_has_header(text, hints)) take_line(text);
    return text;
  };
  try {
    if (lists_features(path)) return feature_names(below_header());
    // gensim and Harp put a number on the first line, but a plain list may begin with one too.
    std::string_view body = text;
    const std::optional<std::uint64_t> count = whole_number(trimmed(take_line(body)));
    if (!count) body = text;
    const std::string_view first = trimmed(body.substr(0, body.find('\n')));
    if (id_then_word(first).id && !id_then_word(first).word.starts_with('@') &&
        id_then_word(trimmed(body.substr(body.rfind('\n') + 1))).id) {
      return numbered_words(body, id_then_word, first_id);
    }
    if (word_then_id(first).id &&
        (count == count_lines(body) + 1 || bare_name(path).starts_with("wordmap"))) {
      return numbered_words(body, word_then_id, first_id);
    }
    std::optional<StringTable> words = options.as_release_1 ? std::nullopt : words_of_table(all.text, hints);
    return words ? std::move(*words) : plain_words(below_header());
  } catch (const ParseError& error) {
    throw all.error(error);
  }
}

}  // namespace lyre::corpus
