// Formats with a header of sizes and then one entry to a line: UCI and Matrix Market.
#include <fmt/format.h>

#include "corpus/detect/source.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

struct EntryReader {
  std::uint64_t documents = 0;
  std::uint64_t words = 0;
  bool words_first = false;
  bool has_counts = true;
  bool round = false;

  void operator()(std::string_view text, Sink& sink) const {
    while (!text.empty()) {
      if (!take_plain_entry(text, sink)) read_any_line(take_line(text), sink);
    }
  }

  /// Nearly every line is three short numbers with one space between. The final line break stops each scan.
  bool take_plain_entry(std::string_view& text, Sink& sink) const {
    const char* at = text.data();
    std::uint64_t numbers[3] = {};
    for (int index = 0; index < 3; ++index, ++at) {
      const char* start = at;
      for (; is_digit(*at); ++at) numbers[index] = (numbers[index] * 10) + (*at - '0');
      if (at == start || at - start > 9) return false;
      if (index == 2 && *at == '\r') ++at;
      if (*at != (index == 2 ? '\n' : ' ')) return false;
    }
    const std::uint64_t document = numbers[words_first ? 1 : 0] - 1;
    const std::uint64_t word = numbers[words_first ? 0 : 1] - 1;
    if (document >= documents || word >= words || !has_counts) return false;
    sink.go_to_document(document);
    sink.add_id(static_cast<WordId>(word), numbers[2], text);
    text.remove_prefix(at - text.data());
    return true;
  }

  void read_any_line(std::string_view line, Sink& sink) const {
    std::string_view rest = line;
    const std::string_view first = take_field(rest);
    if (first.empty() || first.starts_with('%')) return;
    const std::string_view second = take_field(rest);
    const std::string_view count = has_counts ? take_field(rest) : "1";
    if (second.empty() || count.empty() || !take_field(rest).empty()) {
      throw ParseError(
          line, fmt::format("expected '{}{}', but found {}", words_first ? "word document" : "document word",
                            has_counts ? " count" : "", shown(trimmed(line))));
    }
    sink.go_to_document(index_in(words_first ? second : first, "document", documents));
    const auto word = static_cast<WordId>(index_in(words_first ? first : second, "word", words));
    sink.add_id(word, parse_count(count, round), line);
  }

  static std::uint64_t index_in(std::string_view field, std::string_view noun, std::uint64_t size) {
    const std::optional<std::uint64_t> id = whole_number(field);
    if (!id) throw ParseError(field, fmt::format("expected a {} id, but found {}", noun, shown(field)));
    if (*id == 0) throw ParseError(field, fmt::format("{} id 0: ids start at 1 in this format", noun));
    if (*id > size) {
      throw ParseError(field, fmt::format("{} id {} is past the {} that the header declares", noun,
                                          field.substr(0, 30), counted(size, noun)));
    }
    return *id - 1;
  }
};

/// Reads a header's lines, and keeps count of them.
struct HeaderLines {
  std::string_view rest;
  std::uint64_t taken = 0;

  std::string_view next() {
    while (!rest.empty()) {
      const std::string_view line = take_line(rest);
      ++taken;
      if (!trimmed(line).empty() && !trimmed(line).starts_with('%')) return line;
    }
    throw ParseError(rest, "the file ends before its header does");
  }

  [[nodiscard]] Declared::Size size(std::string_view field, std::string_view what) const {
    const std::optional<std::uint64_t> number = whole_number(field);
    if (!number) {
      throw ParseError(
          field, fmt::format("the header should give the number of {} here, but has {}", what, shown(field)));
    }
    return {*number, taken};
  }
};

void check_sizes(std::string_view head, const Declared& declared, const Source& source) {
  const auto refuse = [&](const Declared::Size& size, const std::string& cause) {
    for (std::uint64_t line = 1; line < size.line; ++line) take_line(head);
    throw ParseError(head, "the header declares " + cause);
  };
  if (declared.documents.value > kMaxDocuments) {
    refuse(declared.documents, fmt::format("more than the limit of {}", counted(kMaxDocuments, "document")));
  }
  if (declared.words.value > kMaxWords) {
    refuse(declared.words, fmt::format("more than the limit of {}", counted(kMaxWords, "word")));
  }
  if (!source.vocabulary) return;
  const std::uint64_t listed = source.vocabulary->size();
  if (listed < declared.words.value) {
    refuse(declared.words,
           fmt::format("{}, but the vocabulary {} has {}", counted(declared.words.value, "word"),
                       source.vocabulary_path.string(), counted(listed, "word")));
  }
}

/// gensim pads its header, and counts words only up to the last one used.
void widen_if_padded(std::string_view line, const Source& source, Declared& declared) {
  if (source.vocabulary && line.find("     ") != std::string_view::npos)
    declared.words.value = source.vocabulary->size();
}

/// Whether entries have a count: those of a pattern matrix have none.
bool banner_has_counts(std::string_view head) {
  std::string_view rest = trimmed(head);
  const std::string_view line = take_line(rest);
  const std::string banner = ascii_lowercase(line);
  rest = banner;
  const bool coordinates = take_field(rest) == "%%matrixmarket" && take_field(rest) == "matrix" &&
                           take_field(rest) == "coordinate";
  const std::string_view values = take_field(rest);
  if (!coordinates || values == "complex" || take_field(rest) != "general") {
    throw ParseError(line,
                     fmt::format("expected '%%MatrixMarket matrix coordinate integer general', or real or "
                                 "pattern for integer, but found {}",
                                 shown(trimmed(line))));
  }
  return values != "pattern";
}

/// The answer, and the evidence for it.
std::pair<bool, std::string_view> words_are_rows(std::string_view head, std::uint64_t rows,
                                                 std::uint64_t columns, const Source& source) {
  if (source.options.orientation != Orientation::kAuto) {
    return {source.options.orientation == Orientation::kWordsByDocuments, "as corpus.orientation says"};
  }
  if (source.vocabulary && (source.vocabulary->size() == rows) != (source.vocabulary->size() == columns)) {
    return {source.vocabulary->size() == rows, "by the length of the vocabulary"};
  }
  if (source.document_names || head.find("\n%metadata_json") != std::string_view::npos) {
    return {true, "as 10x writes them"};
  }
  return {false, "for want of evidence; if they are words, set corpus.orientation=words-by-documents"};
}

}  // namespace

Parser open_uci(std::string_view head, const Source& source) {
  HeaderLines lines{head};
  Declared declared;
  const std::string_view first = lines.next();
  declared.documents = lines.size(trimmed(first), "documents");
  const std::string_view second = trimmed(lines.next());
  declared.words = lines.size(second, "words");
  const std::string_view third = trimmed(lines.next());
  declared.entries = lines.size(third, "entries");
  check_sizes(head, declared, source);
  widen_if_padded(first, source, declared);
  return {.parse = EntryReader{.documents = declared.documents.value,
                               .words = declared.words.value,
                               .round = source.options.round_counts},
          .header_lines = lines.taken,
          .declared = declared};
}

Parser open_matrix_market(std::string_view head, const Source& source) {
  const bool has_counts = banner_has_counts(head);
  HeaderLines lines{head};
  const std::string_view line = lines.next();
  std::string_view rest = line;
  const Declared::Size rows = lines.size(take_field(rest), "rows");
  const Declared::Size columns = lines.size(take_field(rest), "columns");
  const Declared::Size entries = lines.size(take_field(rest), "entries");

  const auto [words_first, why] = words_are_rows(head, rows.value, columns.value, source);
  Declared declared{words_first ? columns : rows, words_first ? rows : columns, entries};
  check_sizes(head, declared, source);
  widen_if_padded(rest, source, declared);
  if (source.document_names && source.document_names->size() != declared.documents.value) {
    throw ParseError(line, fmt::format("the header declares {}, but the barcodes file has {}",
                                       counted(declared.documents.value, "document"),
                                       counted(source.document_names->size(), "line")));
  }
  return {.parse = EntryReader{declared.documents.value, declared.words.value, words_first, has_counts,
                               source.options.round_counts},
          .header_lines = lines.taken,
          .declared = declared,
          .notes = {fmt::format("Rows are {}, {}", words_first ? "words" : "documents", why)}};
}

}  // namespace lyre::corpus
