#include "corpus/detect/detect.hpp"

#include <algorithm>
#include <array>

#include "corpus/detect/json_layout.hpp"
#include "corpus/detect/table_shape.hpp"
#include "corpus/io/input_files.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kSampledLines = 200;
constexpr std::size_t kSampledFields = 100'000;

using Fields = std::vector<std::string_view>;

Fields split_fields(std::string_view line) {
  Fields fields;
  for (std::string_view field; fields.size() < kSampledFields && !(field = take_field(line)).empty();) {
    fields.push_back(field);
  }
  return fields;
}

bool is_number(std::string_view field) { return real_number(field).has_value(); }
bool is_whole(std::string_view field) { return whole_number(field).has_value(); }
bool is_pair(std::string_view field) { return is_number(take_until(field, ':')) && is_number(field); }

/// How many of the first lines have each format's look. Lines of one field and comments say nothing.
struct Votes {
  std::size_t lines = 0;
  std::size_t pairs = 0;
  std::size_t counted_pairs = 0;
  std::size_t pairs_after_tab = 0;
  std::size_t ids = 0;
  std::size_t triples = 0;
  std::size_t word_counts = 0;
  std::size_t bars = 0;
  std::size_t two_tabs = 0;

  explicit Votes(std::string_view head) {
    while (!head.empty() && lines < kSampledLines) add(trimmed(take_line(head)));
  }

  [[nodiscard]] bool half(std::size_t votes) const { return votes != 0 && 2 * votes >= lines; }
  /// For looks that short lines of text can have by chance.
  [[nodiscard]] bool nearly_all(std::size_t votes) const { return lines != 0 && 5 * votes >= 4 * lines; }

 private:
  void add(std::string_view line) {
    const Fields fields = split_fields(line.substr(0, line.find(" # ")));
    if (fields.size() < 2 || fields[0] == "#") return;
    ++lines;
    const auto with_colon = static_cast<std::size_t>(std::ranges::count_if(fields, is_pair));
    if (2 * with_colon >= fields.size()) {
      ++pairs;
      counted_pairs += whole_number(fields[0]) == fields.size() - 1 ? 1 : 0;
      pairs_after_tab += std::ranges::count(line, '\t') == 1 ? 1 : 0;
    }
    const bool only_ids = std::all_of(fields.begin() + 1, fields.end(), is_whole);
    ids += only_ids && (fields.size() > 2 || is_whole(fields[0])) ? 1 : 0;
    triples += fields.size() == 3 && std::ranges::all_of(fields, is_number) ? 1 : 0;

    bool alternates = fields.size() % 2 == 0;
    for (std::size_t at = 1; alternates && at < fields.size(); at += 2) alternates = is_number(fields[at]);
    word_counts += alternates && !is_number(fields[fields.size() - 2]) ? 1 : 0;

    // A bar with spaces round it is common in text, as in "Headline | Site".
    const std::size_t bar = line.find('|');
    const bool names_space =
        std::ranges::any_of(fields, [](auto field) { return field.size() > 1 && field[0] == '|'; });
    bars +=
        bar != std::string_view::npos && (bar == 0 || names_space || is_number(fields[0]) || line[0] == '\'')
            ? 1
            : 0;

    const std::size_t second_tab = line.find('\t', line.find('\t') + 1);
    two_tabs += second_tab < line.find(' ') ? 1 : 0;
  }
};

bool has_uci_header(std::string_view head) {
  head = trimmed(head);
  std::size_t numbers = 0;
  for (int line = 0; line < 3; ++line) numbers += is_number(trimmed(take_line(head))) ? 1 : 0;
  // LDA-C and libsvm write an empty document as a lone number too.
  return numbers >= 2 && head.find(':') == std::string_view::npos &&
         Votes(head).triples * 2 >= Votes(head).lines;
}

Guess guess_among_pairs(const Votes& votes) {
  if (2 * votes.pairs_after_tab > votes.pairs && votes.counted_pairs < votes.pairs) {
    return {"lightlda", "if each line begins with a label and ids start at 1, set corpus.format=libsvm"};
  }
  if (3 * votes.counted_pairs >= votes.pairs) return {"ldac"};
  return {"libsvm"};
}

constexpr Guess kUnnamedTable{"csv", "if each line is a document, set corpus.format=lines"};
constexpr Guess kCountTable{"dtm", "if a column holds text, set corpus.text_column"};
constexpr std::string_view kOrCounts = "if its numbers are counts of words, set corpus.format=dtm";

bool is_count_table(const TableHeader& header, const CorpusOptions& options) {
  if (!options.as_release_1 && options.text_column.empty() && lists_counts_by_row(header)) {
    throw ParseError(
        header.row.text,
        "this table has a document, a word and a count in each row: give it a column for each word "
        "(tidyr's pivot_wider, pandas' pivot), or save it as UCI or Matrix Market");
  }
  return holds_counts(header, options);
}

/// Whether a file whose name does not say so is a table, and not lines of text, MALLET's or Vowpal Wabbit's.
bool is_unnamed_table(const TableHeader& header, const std::string& ending, const Votes& votes,
                      const CorpusOptions& options) {
  if (header.evident || !options.text_column.empty() || options.delimiter) return true;
  if (options.as_release_1) return false;
  if (ending == ".tab" || ending == ".psv") return true;
  if (options.header || options.skip_rows) return header.columns.size() > 1 || options.header == true;
  if (!is_tabular(header) || votes.nearly_all(votes.bars)) return false;
  return !votes.nearly_all(votes.two_tabs) || first_row_of(header, options) == FirstRow::kHeader;
}

}  // namespace

std::string_view format_by_name(const std::filesystem::path& path) {
  using Ending = std::pair<std::string_view, std::string_view>;
  static constexpr std::array kEndings{
      Ending{".csv", "csv"},       Ending{".tsv", "csv"},         Ending{".jsonl", "jsonl"},
      Ending{".ndjson", "jsonl"},  Ending{".json", "jsonl"},      Ending{".uci", "uci"},
      Ending{".mtx", "mm"},        Ending{".mm", "mm"},           Ending{".ldac", "ldac"},
      Ending{".lda-c", "ldac"},    Ending{".blei", "ldac"},       Ending{".vw", "vw"},
      Ending{".mallet", "mallet"}, Ending{".svmlight", "libsvm"}, Ending{".lyre", "lyre"},
      Ending{".xlsx", "csv"},      Ending{".xlsm", "csv"}};
  const std::string name = ascii_lowercase(bare_name(path));
  if (name.starts_with("docword")) return "uci";
  for (const auto& [ending, format] : kEndings) {
    if (name.ends_with(ending)) return format;
  }
  return {};
}

Guess detect_format(const std::filesystem::path& path, std::string_view head, const CorpusOptions& options,
                    bool is_collection) {
  std::string_view start = trimmed(head);
  if (ascii_lowercase(start.substr(0, 14)) == "%%matrixmarket") return {"mm"};
  const std::string_view named = format_by_name(path);
  if (named.empty() || named == "jsonl") {
    if (const std::string_view json = json_format_of(head, !named.empty(), options); !json.empty())
      return {json};
  }
  if (!named.empty() && named != "csv") return {named};
  const std::optional<TableHeader> header = find_table_header(head, options);
  // Lines of ids may have tabs too, but have no words above them.
  if (header && (!named.empty() || (header->agreement == 1 && !real_number(header->columns.back().name))) &&
      is_count_table(*header, options)) {
    return kCountTable;
  }
  if (!named.empty()) return {named, header && may_hold_counts(*header, options) ? kOrCounts : ""};
  if (has_uci_header(head)) return {"uci"};

  const Votes votes(head);
  if (votes.half(votes.pairs)) return guess_among_pairs(votes);
  if (votes.nearly_all(votes.triples)) {
    throw ParseError(start,
                     "lines of three numbers are UCI without its header (documents, words, entries), or "
                     "Harp; add the header, or set corpus.format");
  }
  if (votes.nearly_all(votes.word_counts)) return {"plda"};
  if (votes.half(votes.ids)) {
    return {
        "harp",
        "if the first field is a word and not a name, set corpus.format=lines and corpus.pretokenized=true"};
  }
  if (header && is_unnamed_table(*header, ending_of(path), votes, options)) return kUnnamedTable;
  if (votes.nearly_all(votes.bars)) return {"vw", "if each line is text, set corpus.format=lines"};
  if (votes.nearly_all(votes.two_tabs))
    return {"mallet", "if the first line is a header, set corpus.format=csv"};
  if (is_collection) return {"files", "if each line is a document, set corpus.format=lines"};
  if (header && !options.as_release_1) {
    if (is_column_of_text(*header, options)) return kUnnamedTable;
    if (begins_with_lone_word(*header))
      return {"lines", "if the first line is a header, set corpus.header=true"};
  }
  return {"lines", "if each line begins with a name and a label, set corpus.format=mallet or yahoo"};
}

bool has_id_zero(std::string_view head) {
  while (!head.empty()) {
    std::string_view line = take_line(head);
    line = take_until(line, '#');
    for (std::string_view field; !(field = take_field(line)).empty();) {
      if (field.starts_with("0:")) return true;
    }
  }
  return false;
}

}  // namespace lyre::corpus
