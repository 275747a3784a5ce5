#include "corpus/workbook/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "corpus/io/compression.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"
#include "corpus/workbook/parts.hpp"

namespace lyre::corpus {
namespace {

constexpr std::uint64_t kMaxSheetRows = 1U << 20U;
constexpr std::size_t kMaxSheetColumns = 1U << 14U;

/// ISO 8601, for a number of days.
std::string date_of_serial(double days, bool from_1904) {
  namespace chrono = std::chrono;
  const std::int64_t seconds = std::llround(days * 86400);
  std::string time = fmt::format("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
  if (days < 1) return time;
  // Spreadsheets take 1900 for a leap year.
  const chrono::sys_days epoch =
      from_1904 ? chrono::year(1904) / 1 / 1 : chrono::year(1899) / 12 / (days < 61 ? 31 : 30);
  const chrono::year_month_day date = epoch + chrono::days(seconds / 86400);
  return fmt::format("{}-{:02}-{:02}{}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), seconds % 86400 == 0 ? "" : " " + time);
}

class SheetStream final : public Stream {
 public:
  SheetStream(Archive& zip, WorkbookParts parts, const std::string& part, std::uint64_t part_bytes)
      : parts_(std::move(parts)),
        stored_(std::filesystem::file_size(zip.path())),
        part_bytes_(part_bytes),
        xml_(open_workbook_part(zip, part), part,
             {[this](std::string_view element, XmlReader::Attributes attributes) {
                open(element, attributes);
              },
              [this](std::string_view element) { close(element); },
              [this](std::string_view text) { runs_.add(text); }}) {
    // A sheet leaves out a row's last cells if they are empty. The first rows show how wide the table is.
    while (rows_.size() < 1000 && unpacked_ < kMaxRecordBytes / 16 && xml_.read_some()) {
    }
    for (const Row& row : rows_) width_ = std::max(width_, row.cells);
  }

  std::size_t read(std::span<char> into) override {
    while (taken_ == line_.size()) {
      while (rows_.empty() && xml_.read_some()) {
      }
      if (rows_.empty()) return 0;
      Row& row = rows_.front();
      line_ = std::string(row.blank_before, '\n') + row.text;
      line_.append(width_ - std::min(width_, row.cells), ',') += '\n';
      check_unpacked_size(unpacked_ += line_.size() - row.text.size(), stored_);
      taken_ = 0;
      rows_.pop_front();
    }
    const std::size_t bytes = line_.copy(into.data(), into.size(), taken_);
    taken_ += bytes;
    return bytes;
  }

  [[nodiscard]] std::uint64_t position() const override {
    return static_cast<std::uint64_t>(static_cast<double>(xml_.position()) * static_cast<double>(stored_) /
                                      static_cast<double>(part_bytes_ + 1));
  }

 private:
  struct Row {
    std::string text;
    std::size_t cells = 0;
    std::uint64_t blank_before = 0;
  };

  void open(std::string_view element, XmlReader::Attributes attributes) {
    runs_.open(element);
    if (element == "row") {
      const std::uint64_t number = whole_number(attributes["r"]).value_or(row_number_ + 1);
      if (number <= row_number_ || number > kMaxSheetRows)
        throw StreamError(
            fmt::format("row {} is out of order, or past the limit of {}", number, kMaxSheetRows));
      row_number_ = number;
      column_ = 0;
    } else if (element == "c") {
      open_cell(attributes);
    }
  }

  void open_cell(XmlReader::Attributes attributes) {
    std::size_t column = 0;
    for (const char c : attributes["r"].substr(0, 4)) {
      if (c >= 'A' && c <= 'Z') column = (column * 26) + (c - 'A' + 1);
    }
    if (column == 0) column = column_ + 1;
    if (column <= column_ || column > kMaxSheetColumns) {
      throw StreamError(fmt::format("a cell of row {} is out of order, or past the limit of {} columns",
                                    row_number_, kMaxSheetColumns));
    }
    column_ = column;
    type_ = attributes["t"];
    const std::uint64_t style = whole_number(attributes["s"]).value_or(0);
    is_date_ = style < parts_.style_is_date.size() && parts_.style_is_date[style];
    runs_.take();
  }

  void close(std::string_view element) {
    runs_.close(element);
    if (element == "c") {
      const std::string field = field_of(runs_.take());
      if (field.empty() || column_ <= row_.cells) return;
      const std::size_t commas = column_ - std::max<std::size_t>(row_.cells, 1);
      row_.text.append(commas, ',').append(field);
      row_.cells = column_;
      // Any number of cells may share one long string.
      check_unpacked_size(unpacked_ += commas + field.size(), stored_);
    } else if (element == "row" && row_.cells != 0 && row_number_ > rows_written_) {
      row_.blank_before = row_number_ - std::exchange(rows_written_, row_number_) - 1;
      rows_.push_back(std::exchange(row_, {}));
    }
  }

  [[nodiscard]] std::string field_of(const std::string& value) const {
    if (value.empty() || type_ == "e") return {};
    if (type_ == "b") return value == "1" ? "TRUE" : "FALSE";
    if (const std::optional<double> number =
            type_.empty() || type_ == "n" ? real_number(value) : std::nullopt) {
      if (is_date_ && *number >= 0 && *number < 3e6) return date_of_serial(*number, parts_.dates_from_1904);
      // As a spreadsheet shows it, which stores 0.1 as 0.10000000000000001.
      return whole_number(value) ? value : fmt::format("{:.15g}", *number);
    }
    std::string_view text = value;
    if (type_ == "s") {
      const std::uint64_t index = whole_number(value).value_or(UINT64_MAX);
      if (index >= parts_.strings.size())
        throw StreamError(fmt::format("row {} refers to a string that the workbook lacks", row_number_));
      text = parts_.strings[index];
    }
    if (text.empty()) return {};
    return '"' + replaced(replaced(replaced(text, "\"", "\"\""), "\r\n", "\r"), "\n", "\r") + '"';
  }

  WorkbookParts parts_;
  std::uint64_t stored_;
  std::uint64_t part_bytes_;
  std::uint64_t unpacked_ = 0;

  StringRuns runs_;
  std::string type_;
  bool is_date_ = false;
  std::size_t column_ = 0;
  std::uint64_t row_number_ = 0;
  std::uint64_t rows_written_ = 0;
  Row row_;

  std::deque<Row> rows_;
  std::size_t width_ = 0;
  std::string line_;
  std::size_t taken_ = 0;
  XmlReader xml_;
};

std::size_t index_of_sheet(const std::vector<WorkbookParts::Sheet>& sheets, const std::string& wanted) {
  if (sheets.empty()) throw StreamError("the workbook has no sheet of cells");
  const auto found = std::ranges::find_if(sheets, [&](const WorkbookParts::Sheet& sheet) {
    return wanted.empty() ? !sheet.hidden : ascii_lowercase(sheet.name) == ascii_lowercase(wanted);
  });
  if (found != sheets.end()) return found - sheets.begin();
  const std::uint64_t number = wanted.empty() ? 1 : whole_number(wanted).value_or(0);
  if (number >= 1 && number <= sheets.size()) return number - 1;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min<std::size_t>(sheets.size(), 20); ++at)
    names.push_back(shown(sheets[at].name));
  throw StreamError(fmt::format("there is no sheet {} (corpus.sheet); the sheets are {}", shown(wanted),
                                fmt::join(names, ", ")));
}

}  // namespace

SheetAsCsv open_sheet(const std::filesystem::path& workbook, const std::string& sheet) {
  Archive zip(workbook);
  const std::vector<Member> members = zip.members();
  WorkbookParts parts(zip);
  const WorkbookParts::Sheet chosen = parts.sheets[index_of_sheet(parts.sheets, sheet)];
  std::string note;
  if (parts.sheets.size() > 1)
    note = fmt::format("Read {}, one of {} sheets (corpus.sheet)", shown(chosen.name), parts.sheets.size());
  const auto member = std::ranges::find(members, chosen.part, &Member::name);
  return {std::make_unique<SheetStream>(zip, std::move(parts), chosen.part,
                                        member == members.end() ? 0 : member->bytes),
          note};
}

}  // namespace lyre::corpus
