// Formats with a header of sizes and then one entry to a line: UCI and Matrix Market.
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "corpus/detect/source.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

/// Eight characters, the first in the lowest byte.
std::uint64_t eight_at(const char* at) {
  std::uint64_t characters = 0;
  std::memcpy(&characters, at, sizeof characters);
  return characters;
}

/// Takes a number of up to seven digits, and is 0 if there is none. It has no branch, so the lengths of
/// numbers need not be predictable.
std::uint32_t take_digits(const char*& at) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  std::uint64_t digits = eight_at(at) ^ (kEach * '0');
  const std::uint64_t others = ((digits + (kEach * (0x80 - 10))) | digits | (1ULL << 63U)) & (kEach * 0x80);
  const auto length = static_cast<unsigned>(std::countr_zero(others)) / 8;
  at += length;
  // Neighbours are joined in pairs, fours and eights.
  digits = digits << 8U << (56 - (8 * length));
  digits = ((digits * 10) + (digits >> 8U)) & 0x00ff00ff00ff00ff;
  digits = ((digits * 100) + (digits >> 16U)) & 0x0000ffff0000ffff;
  return static_cast<std::uint32_t>((digits * 10000) + (digits >> 32U));
}

/// A short field and the space after it, to be known again without reading its digits.
class KnownField {
 public:
  explicit KnownField(std::string_view field)
      : length_(field.size()),
        mask_(~std::uint64_t{0} >> (64 - (8 * length_))),
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the mask has the length
        characters_(eight_at(field.data()) & mask_) {}

  bool take(const char*& at) const {
    return (eight_at(std::exchange(at, at + length_)) & mask_) == characters_;
  }

 private:
  std::size_t length_;
  std::uint64_t mask_;
  std::uint64_t characters_;
};

struct EntryReader {
  /// No scan of one line goes further.
  static constexpr std::size_t kLookAhead = 32;

  std::uint64_t documents = 0;
  std::uint64_t words = 0;
  bool words_first = false;
  bool has_counts = true;
  bool round = false;

  void operator()(std::string_view text, Sink& sink) const {
    while (!text.empty()) {
      std::string_view document;
      if (!take_plain_entry(text, sink, document)) {
        read_any_line(take_line(text), sink);
      } else if (text.size() > kLookAhead && document.size() <= sizeof(std::uint64_t)) {
        words_first ? take_run<true>(text, KnownField(document), sink)
                    : take_run<false>(text, KnownField(document), sink);
      }
    }
  }

  /// Takes plain entries for as long as they are of the last one's document, which is most of a file.
  template <bool kWordsFirst>
  void take_run(std::string_view& text, KnownField document, Sink& sink) const {
    constexpr std::size_t kMostEntries = 128;
    constexpr std::uint64_t kMostCount = 9'999'999;
    if (sink.room() < kMostEntries * kMostCount) return;
    std::array<Code, 2 * kMostEntries> codes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    Code* out = codes.data();
    const char* line = text.data();
    const char* const last = line + text.size() - kLookAhead;
    std::size_t entries = 0;
    for (; entries < kMostEntries && line < last; ++entries) {
      const char* at = line;
      if (!kWordsFirst && !document.take(at)) break;
      const WordId word = take_digits(at) - 1;
      if (word >= words || *at != ' ') break;
      ++at;
      if (kWordsFirst && !document.take(at)) break;
      auto count = static_cast<std::uint32_t>(*at - '0');
      if (at[1] == '\n' && count - 1 < 9) {
        ++at;
      } else {
        count = take_digits(at);
        if (*at == '\r') ++at;
        if (count == 0 || *at != '\n') break;
      }
      out[0] = word;
      out[1] = kRepeat | (count - 1);
      out += count > 1 ? 2 : 1;
      line = at + 1;
    }
    sink.add_entries({codes.data(), out}, entries);
    text.remove_prefix(line - text.data());
  }

  /// Nearly every line is three short numbers with one space between. The final line break stops each scan.
  bool take_plain_entry(std::string_view& text, Sink& sink, std::string_view& document_field) const {
    const char* at = text.data();
    std::uint64_t numbers[3] = {};
    for (int index = 0; index < 3; ++index, ++at) {
      const char* start = at;
      for (; is_digit(*at); ++at) numbers[index] = (numbers[index] * 10) + (*at - '0');
      if (at == start || at - start > 9) return false;
      if (index == 2 && *at == '\r') ++at;
      if (*at != (index == 2 ? '\n' : ' ')) return false;
      if (index == (words_first ? 1 : 0)) document_field = {start, at + 1};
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
