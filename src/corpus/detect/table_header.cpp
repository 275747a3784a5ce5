#include "corpus/detect/table_header.hpp"

#include <algorithm>
#include <tuple>

#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kSampledRows = 60;
constexpr std::size_t kMostTitleRows = 20;
constexpr std::size_t kLongestComparedName = 1000;

/// Prose that commas divide has long cells, and a space after each comma.
bool could_be_names(const SampleRow& row) {
  return std::ranges::none_of(
      row.cells, [](const Cell& cell) { return cell.raw.size() > 40 || cell.raw.starts_with(' '); });
}

bool has_name(const SampleRow& row, const std::string& key) {
  std::string scratch;
  return std::ranges::any_of(row.cells, [&](const Cell& cell) {
    return cell.raw.size() < kLongestComparedName && column_key(cell.value(scratch)) == key;
  });
}

std::size_t unclosed_quotes(std::string_view text, Dialect dialect) {
  std::size_t unclosed = 0;
  for (std::vector<Cell> cells; take_row(text, dialect, BadQuote::kMayGoOn, cells);) {
    unclosed += std::ranges::count_if(
        cells, [](const Cell& cell) { return !cell.quoted() && trimmed(cell.raw).starts_with('"'); });
  }
  return unclosed + (text.empty() ? 0 : 1);
}

Dialect dialect_of(std::string_view head, char delimiter, const CorpusOptions& options) {
  if (options.quotes != Quotes::kAuto) return {delimiter, options.quotes};
  const Dialect doubled{delimiter, Quotes::kDoubled};
  const Dialect backslash{delimiter, Quotes::kBackslash};
  if (options.as_release_1 || head.find("\\\"") == std::string_view::npos) return doubled;
  return unclosed_quotes(head, backslash) < unclosed_quotes(head, doubled) ? backslash : doubled;
}

/// The first rows that are not blank, as one dialect divides them.
struct Sample {
  Dialect dialect;
  bool tab_may_end_row;  ///< As in the exports of Web of Science.
  std::vector<SampleRow> rows;

  Sample(std::string_view text, Dialect tried, const CorpusOptions& options)
      : dialect(tried), tab_may_end_row(tried.delimiter == '\t' && !options.as_release_1) {
    for (bool blank = false; !text.empty() && rows.size() < kSampledRows;) {
      SampleRow row{.text = text, .cells = {}, .after_blank = blank};
      row.complete = take_row(text, dialect, BadQuote::kMayGoOn, row.cells);
      if (!row.complete) text.remove_prefix(text.size());
      row.text.remove_suffix(text.size());
      row.filled = row.cells.size() - std::ranges::count_if(row.cells, &Cell::empty);
      blank = row.filled == 0;
      if (!blank) rows.push_back(std::move(row));
    }
  }

  /// The share of the rows below `header` that have as many cells.
  [[nodiscard]] double agreement(std::size_t header) const {
    std::size_t same = 0;
    std::size_t all = 0;
    for (std::size_t row = header + 1; row < rows.size() && rows[row].complete; ++row, ++all) {
      const std::size_t width = rows[header].cells.size();
      const std::vector<Cell>& cells = rows[row].cells;
      same += cells.size() == width ||
                      (tab_may_end_row && width > 1 && cells.size() == width + 1 && cells.back().empty())
                  ? 1
                  : 0;
    }
    if (all == 0) return header == 0 ? 1 : 0;
    return static_cast<double>(same) / static_cast<double>(all);
  }

  /// Whether the rows above `header` are too sparse to be the table's own.
  [[nodiscard]] bool titles_above(std::size_t header) const {
    return std::all_of(rows.data(), rows.data() + header,
                       [&](const SampleRow& row) { return row.filled < rows[header].filled; });
  }

  [[nodiscard]] bool comments_above(std::size_t header) const {
    return std::all_of(rows.data(), rows.data() + header, [](const SampleRow& row) {
      return row.text.starts_with("# ") || row.text.starts_with("```");
    });
  }

  /// A spreadsheet pads a title with delimiters, to the width of the table.
  [[nodiscard]] bool is_padded_title(std::size_t row) const {
    if (!rows[row].cells.back().empty()) return false;
    return row + 1 < rows.size() &&
           2 * rows[row].filled <= std::ranges::max(rows, {}, &SampleRow::filled).filled + 1 &&
           rows[row].filled < std::ranges::max(rows, {}, &SampleRow::filled).filled;
  }
};

/// Whether each row below the first has one cell more, which is a row's name as R's write.table gives it.
bool has_row_names(const Sample& sample) {
  if (sample.rows.size() < 2 || !sample.rows[1].complete || has_name(sample.rows[1], "text")) return false;
  const std::vector<Cell>& names = sample.rows[0].cells;
  bool quoted = std::ranges::all_of(names, &Cell::quoted);
  bool numbered = sample.rows.size() > 2;
  bool last_used = false;
  for (std::size_t row = 1; row < sample.rows.size() && sample.rows[row].complete; ++row) {
    const std::vector<Cell>& cells = sample.rows[row].cells;
    if (cells.size() != names.size() + 1) return false;
    quoted = quoted && cells[0].quoted();
    numbered = numbered && whole_number(cells[0].raw) == row;
    last_used = last_used || !cells.back().empty();
  }
  // Text that has an unquoted comma makes a row longer too, but seldom has a tab.
  const bool tabs = sample.dialect.delimiter == '\t' && names.size() > 1;
  return last_used && (quoted || ((tabs || numbered) && could_be_names(sample.rows[0]) &&
                                  !has_name(sample.rows[0], "id") && names.size() > 1));
}

/// How strongly a row claims to be the header, weakest first.
enum class Claim : std::uint8_t {
  kNone,
  kFirstRow,
  kRegular,
  kNamedButRagged,
  kNamedAlone,
  kNamed,
  kRowNames
};

Claim claim_of(const Sample& sample, std::size_t index, const CorpusOptions& options) {
  const SampleRow& row = sample.rows[index];
  const bool stated = !options.text_column.empty();
  const bool may_be_header = options.header != false;
  if (!row.complete) return Claim::kNone;
  if (index == 0 && may_be_header && !options.as_release_1 && has_row_names(sample)) return Claim::kRowNames;
  // A document may be the word "text" as well, and a number that names a column may be a cell's value.
  const bool named = may_be_header && (index == 0 || !stated || !whole_number(options.text_column[0])) &&
                     has_name(row, column_key(stated ? options.text_column[0] : "text")) &&
                     (stated || sample.titles_above(index) || (row.cells.size() > 1 && has_name(row, "id")) ||
                      (row.after_blank && index <= 3) || sample.comments_above(index));
  if (sample.dialect.delimiter == kNoDelimiter) {
    if (named) return Claim::kNamedAlone;
  } else if (row.cells.size() > 1) {
    if (named) return sample.agreement(index) >= 0.5 ? Claim::kNamed : Claim::kNamedButRagged;
    if (sample.agreement(index) >= (could_be_names(row) ? 0.5 : 0.9) && sample.titles_above(index) &&
        !(may_be_header && sample.is_padded_title(index))) {
      return Claim::kRegular;
    }
  }
  return index == 0 ? Claim::kFirstRow : Claim::kNone;
}

/// Takes Excel's "sep=;" line off the front.
std::optional<char> take_stated_delimiter(std::string_view& head) {
  std::string_view rest = head;
  std::string_view line = take_line(rest);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || ascii_lowercase(line.substr(0, 4)) != "sep=") return std::nullopt;
  if (line.find_first_not_of(std::string{line[4], '"', '\r', ' '}, 5) != std::string_view::npos)
    return std::nullopt;
  head = rest;
  return line[4];
}

/// Names have no spaces and are no numbers, where text has many of the first.
bool looks_like_names(const Sample& sample) {
  const auto is_name = [](const Cell& cell) {
    return cell.raw.find(' ') == std::string_view::npos && !real_number(trimmed(cell.raw));
  };
  return sample.rows.size() > 1 && std::ranges::all_of(sample.rows[0].cells, is_name) &&
         sample.rows[1].text.find(' ') != std::string_view::npos;
}

std::string delimiters_to_try(std::string_view head, std::optional<char> in_file,
                              const CorpusOptions& options) {
  if (options.format == "xlsx") return {kNoDelimiter, ','};
  if (options.delimiter || in_file) return {kNoDelimiter, options.delimiter ? *options.delimiter : *in_file};
  if (options.format == "tsv") return {kNoDelimiter, '\t'};
  std::string delimiters{kNoDelimiter, '\t', ',', ';', '|'};
  // R's write.table puts a space between quoted names.
  const std::string_view line = trimmed(take_line(head));
  const bool divided = line.find("\" \"") != std::string_view::npos || head.starts_with(R"("1" ")");
  if (line.starts_with('"') && line.ends_with('"') && divided && !options.as_release_1) {
    delimiters += ' ';
  }
  return delimiters;
}

}  // namespace

std::optional<TableHeader> find_table_header(std::string_view head, const CorpusOptions& options) {
  const std::optional<char> in_file = take_stated_delimiter(head);
  std::vector<Sample> samples;
  for (const char delimiter : delimiters_to_try(head, in_file, options))
    samples.emplace_back(head, dialect_of(head, delimiter, options), options);

  // The strongest claim wins, then the earliest row, then the one of most cells.
  const Sample* sample = nullptr;
  std::size_t index = 0;
  std::tuple<Claim, std::ptrdiff_t, std::size_t> best{Claim::kNone, 0, SIZE_MAX};
  for (const Sample& candidate : samples) {
    for (std::size_t row = 0; row < std::min(candidate.rows.size(), kMostTitleRows + 1); ++row) {
      const std::tuple rank{claim_of(candidate, row, options), head.data() - candidate.rows[row].text.data(),
                            candidate.rows[row].cells.size()};
      if (rank > best) std::tie(best, sample, index) = std::tuple(rank, &candidate, row);
    }
  }
  if (sample == nullptr) return std::nullopt;

  const Claim claim = std::get<0>(best);
  TableHeader header{.dialect = sample->dialect,
                     .row = sample->rows[index],
                     .columns = {},
                     .body = {},
                     .title_rows = index,
                     .row_names = claim == Claim::kRowNames,
                     .evident = in_file || claim >= Claim::kNamed ||
                                (claim == Claim::kRegular && index == 0 && looks_like_names(*sample)),
                     .agreement = claim == Claim::kRowNames ? 1 : sample->agreement(index)};
  if (header.row_names) header.columns.emplace_back();
  std::string scratch;
  for (const Cell& cell : header.row.cells) header.columns.push_back({std::string(cell.value(scratch))});
  for (std::size_t row = index + 1; row < sample->rows.size(); ++row) {
    const std::vector<Cell>& cells = sample->rows[row].cells;
    for (std::size_t at = 0; at < std::min(cells.size(), header.columns.size()); ++at) {
      if (!real_number(trimmed(cells[at].raw))) header.columns[at].text_bytes += cells[at].raw.size();
    }
    if (sample->rows[row].complete) header.body.push_back(sample->rows[row]);
  }
  return header;
}

}  // namespace lyre::corpus
