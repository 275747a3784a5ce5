#include "corpus/detect/table_header.hpp"

#include <algorithm>
#include <tuple>

#include "corpus/formats/table_rows.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kSampledRows = 60;
constexpr std::size_t kMostTitleRows = 20;
constexpr std::size_t kLongestComparedName = 1000;

struct SampleRow {
  std::string_view text;
  std::vector<Cell> cells;
  std::size_t filled = 0;
  bool complete = true;
  bool after_blank = false;

  /// Prose that commas divide has long cells, and a space after each comma.
  [[nodiscard]] bool could_be_names() const {
    return std::ranges::none_of(
        cells, [](const Cell& cell) { return cell.raw.size() > 40 || cell.raw.starts_with(' '); });
  }

  [[nodiscard]] bool has(const std::string& key) const {
    std::string scratch;
    return std::ranges::any_of(cells, [&](const Cell& cell) {
      return cell.raw.size() < kLongestComparedName && column_key(cell.value(scratch)) == key;
    });
  }
};

/// The first rows that are not blank, as one delimiter divides them.
struct Sample {
  char delimiter;
  std::vector<SampleRow> rows;

  Sample(std::string_view text, char separator) : delimiter(separator) {
    for (bool blank = false; !text.empty() && rows.size() < kSampledRows;) {
      SampleRow row{.text = text, .cells = {}, .after_blank = blank};
      row.complete = take_row(text, delimiter, BadQuote::kMayGoOn, row.cells);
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
      same += rows[row].cells.size() == rows[header].cells.size() ? 1 : 0;
    }
    if (all == 0) return header == 0 ? 1 : 0;
    return static_cast<double>(same) / static_cast<double>(all);
  }

  /// Whether the rows above `header` are too sparse to be the table's own.
  [[nodiscard]] bool titles_above(std::size_t header) const {
    return std::all_of(rows.data(), rows.data() + header,
                       [&](const SampleRow& row) { return row.filled < rows[header].filled; });
  }

  /// A spreadsheet pads a title with delimiters, to the width of the table.
  [[nodiscard]] bool is_padded_title(std::size_t row) const {
    if (!rows[row].cells.back().empty()) return false;
    return row + 1 < rows.size() &&
           2 * rows[row].filled <= std::ranges::max(rows, {}, &SampleRow::filled).filled + 1 &&
           rows[row].filled < std::ranges::max(rows, {}, &SampleRow::filled).filled;
  }
};

/// How strongly a row claims to be the header, weakest first.
enum class Claim : std::uint8_t { kNone, kFirstRow, kRegular, kNamedButRagged, kNamedAlone, kNamed };

Claim claim_of(const Sample& sample, std::size_t index, const CorpusOptions& options) {
  const SampleRow& row = sample.rows[index];
  const bool stated = !options.text_column.empty();
  if (!row.complete) return Claim::kNone;
  // A document may be the word "text" as well.
  const bool named = row.has(column_key(stated ? options.text_column[0] : "text")) &&
                     (stated || sample.titles_above(index) || (row.cells.size() > 1 && row.has("id")) ||
                      (row.after_blank && index <= 3));
  if (sample.delimiter == kNoDelimiter) {
    if (named) return Claim::kNamedAlone;
  } else if (row.cells.size() > 1) {
    if (named) return sample.agreement(index) >= 0.5 ? Claim::kNamed : Claim::kNamedButRagged;
    if (sample.agreement(index) >= (row.could_be_names() ? 0.5 : 0.9) && sample.titles_above(index) &&
        !sample.is_padded_title(index)) {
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

}  // namespace

std::optional<TableHeader> find_table_header(std::string_view head, const CorpusOptions& options) {
  const std::optional<char> in_file = take_stated_delimiter(head);
  std::optional<char> stated = options.delimiter ? options.delimiter : in_file;
  if (!stated && options.format == "tsv") stated = '\t';
  std::vector<Sample> samples;
  for (const char delimiter :
       stated ? std::string{kNoDelimiter, *stated} : std::string{kNoDelimiter, '\t', ',', ';', '|'}) {
    samples.emplace_back(head, delimiter);
  }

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
  TableHeader header{
      .delimiter = sample->delimiter, .row = sample->rows[index].text, .columns = {}, .title_rows = index};
  header.evident = in_file || claim == Claim::kNamed ||
                   (claim == Claim::kRegular && index == 0 && looks_like_names(*sample));
  std::string scratch;
  for (const Cell& cell : sample->rows[index].cells)
    header.columns.push_back({std::string(cell.value(scratch))});
  for (std::size_t row = index + 1; row < sample->rows.size(); ++row) {
    const std::vector<Cell>& cells = sample->rows[row].cells;
    for (std::size_t at = 0; at < std::min(cells.size(), header.columns.size()); ++at) {
      if (!real_number(trimmed(cells[at].raw))) header.columns[at].text_bytes += cells[at].raw.size();
    }
  }
  return header;
}

}  // namespace lyre::corpus
