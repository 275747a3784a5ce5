#include "config/keys.hpp"

namespace lyre::config {
namespace {

void read_held_out(Config& config, const Value& value) {
  HeldOutOptions& held_out = config.held_out;
  held_out.path.clear();
  held_out.share = 0;
  if (value.is("none") || value.is("0")) return;
  const bool numeric = value.text.find_first_not_of("0123456789.,eE+-% ") == std::string::npos;
  if (numeric && value.text.find_first_of("0123456789") != std::string::npos) {
    held_out.share = Real{0, 0.99}.read(value);
  } else {
    held_out.path = Path{}.read(value);
  }
}

Value write_held_out(const Config& config) {
  if (config.held_out.share > 0) return Real::write(config.held_out.share);
  return config.held_out.path.empty() ? Value{"none"} : Path::write(config.held_out.path);
}

/// In a list, "auto" is each document's own language.
std::vector<std::string_view> stop_list_keywords() {
  std::vector<std::string_view> keywords = stop_list_names();
  keywords.emplace_back("auto");
  return keywords;
}

/// Some of these names, or "none".
struct SomeOf {
  OneOf each;

  [[nodiscard]] std::vector<std::string> read(const Value& value) const {
    std::vector<std::string> names = Names{"none"}.read(value);
    for (std::string& name : names) name = each.read({name});
    return names;
  }
  static Value write(const std::vector<std::string>& names) { return Names{"none"}.write(names); }
};

/// A regular expression. On the command line, one such as [a-z] is a list as well.
struct Pattern {
  static std::string read(const Value& value) {
    if (value.text.empty()) throw Expected("none or a regular expression, in quotes if it begins with [");
    return value.is("none") ? std::string() : value.text;
  }
  static Value write(const std::string& pattern) { return {pattern.empty() ? "none" : pattern}; }
};

}  // namespace

std::vector<Key> corpus_keys() {
  return {
      key("corpus.path", &CorpusOptions::path, Path{{"-"}}),
      key("corpus.format", &CorpusOptions::format, OneOf{format_names()}),
      key("corpus.vocabulary", &CorpusOptions::vocabulary, Path{{"none"}}),
      {"corpus.held_out", read_held_out, write_held_out},
      key("corpus.held_out_vocabulary", &HeldOutOptions::vocabulary, Path{{"none"}}),
      key("corpus.encoding", &CorpusOptions::encoding, Name{}),
      key("corpus.first_id", &CorpusOptions::first_id, or_auto(Whole{0, 1})),
      key("corpus.orientation", &CorpusOptions::orientation,
          Choice<Orientation>{{{"auto", Orientation::kAuto},
                               {"documents-by-words", Orientation::kDocumentsByWords},
                               {"words-by-documents", Orientation::kWordsByDocuments}}}),
      key("corpus.round_counts", &CorpusOptions::round_counts, Flag{}),
      key("corpus.delimiter", &CorpusOptions::delimiter, or_auto(Delimiter{})),
      key("corpus.quotes", &CorpusOptions::quotes,
          Choice<Quotes>{{{"auto", Quotes::kAuto},
                          {"doubled", Quotes::kDoubled},
                          {"backslash", Quotes::kBackslash},
                          {"none", Quotes::kNone}}}),
      key("corpus.header", &CorpusOptions::header, or_auto(Flag{})),
      key("corpus.skip_rows", &CorpusOptions::skip_rows, or_auto(Whole{0, 100})),
      key("corpus.sheet", &CorpusOptions::sheet, Name{}),
      key("corpus.layer", &CorpusOptions::layer, Name{}),
      key("corpus.genome", &CorpusOptions::genome, Name{}),
      key("corpus.feature_types", &CorpusOptions::feature_types, Names{"auto"}),
      key("corpus.word_column", &CorpusOptions::word_column, Name{}),
      key("corpus.binarize", &CorpusOptions::binarize, Flag{}),
      key("corpus.text_column", &CorpusOptions::text_column, Names{"auto"}),
      key("corpus.id_column", &CorpusOptions::id_column, Name{}),
      key("corpus.metadata_columns", &CorpusOptions::metadata_columns, Names{"none"}),
      key("corpus.language", &CorpusOptions::language, Name{}),
      key("corpus.strip", &CorpusOptions::strip, or_auto(SomeOf{{{"urls", "emails", "markup", "mentions"}}})),
      key("corpus.token_pattern", &CorpusOptions::token_pattern, Pattern{}),
      key("corpus.pretokenized", &CorpusOptions::pretokenized, Flag{}),
      key("corpus.lowercase", &CorpusOptions::lowercase, Flag{}),
      key("corpus.keep_numbers", &CorpusOptions::keep_numbers, Flag{}),
      key("corpus.min_word_length", &CorpusOptions::min_word_length, Whole{1, 100}),
      key("corpus.stopwords", &CorpusOptions::stopwords, or_auto(Paths{{stop_list_keywords()}})),
      key("corpus.stem", &CorpusOptions::stem, Flag{}),
      key("corpus.phrases", &CorpusOptions::phrases, Path{}),
      key("corpus.find_phrases", &CorpusOptions::find_phrases, Flag{}),
      key("corpus.phrase_threshold", &CorpusOptions::phrase_threshold, Real{-1, 1}),
      key("corpus.phrase_min_count", &CorpusOptions::phrase_min_count, Whole{1, kMaxCount}),
      key("corpus.chunk_words", &CorpusOptions::chunk_words, Or<Whole>{"none", {1, kMaxCount}}),
      key("corpus.min_documents", &CorpusOptions::min_documents, or_auto(Whole{0, kMaxCount})),
      key("corpus.min_count", &CorpusOptions::min_count, Whole{0, kMaxCount}),
      key("corpus.max_document_share", &CorpusOptions::max_document_share, Real{0, 1}),
      key("corpus.max_words", &CorpusOptions::max_words, Or<Whole>{"all", {1, kMaxCount}}),
  };
}

}  // namespace lyre::config
