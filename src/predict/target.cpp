#include "predict/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "corpus/detect/columns.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::predict {
namespace {

using corpus::counted;
using corpus::shown;

constexpr std::size_t kFewestNumbers = 4;
/// Squares of larger numbers, or of smaller differences, would leave the range of a double.
constexpr double kLargestNumber = 1e100;
constexpr double kRoundingOfTotal = 0.005;
/// More whole numbers than this are unlikely to be codes.
constexpr std::size_t kMostLikelyCodes = 100;

/// Digits may be grouped in threes by spaces, apostrophes or the other mark.
std::optional<double> written_number(std::string_view cell, char decimal_mark) {
  std::string text = corpus::replaced(cell, "\u2212", "-");
  for (const std::string_view gap : {decimal_mark == '.' ? "," : ".", "\u00a0", "\u202f", "'", "\u2019"}) {
    text = corpus::replaced(text, gap, " ");
  }
  std::ranges::replace(text, decimal_mark, '.');
  const std::size_t first = text.find_first_not_of("+-");
  const std::size_t end = std::min(text.find('.'), text.size());
  if (const std::size_t gap = text.find(' '); gap < end) {
    if (gap == first || gap > first + 3 || text[first] == '0' || (end - gap) % 4 != 0) return std::nullopt;
    for (std::size_t at = end; at > gap;) {
      at -= 4;
      if (text[at] != ' ' || !corpus::whole_number(text.substr(at + 1, 3))) return std::nullopt;
      text.erase(at, 1);
    }
  }
  return corpus::real_number(text);
}

/// Such as 3.5, but also 45%, $12 or 1/2, which had better be refused than taken for labels.
bool looks_numeric(std::string_view cell) {
  const std::string text = corpus::replaced(corpus::replaced(cell, "\u20ac", ""), "\u00a3", "");
  const auto is_letter = [](unsigned char c) {
    return c >= 0x80 || ((c | 0x20U) >= 'a' && (c | 0x20U) <= 'z');
  };
  return written_number(text, '.') || written_number(text, ',') ||
         (std::ranges::any_of(text, corpus::is_digit) && std::ranges::none_of(text, is_letter));
}

class TargetReader {
 public:
  TargetReader(const StringTable& cells, const TargetOptions& options)
      : cells_(cells), options_(options), column_(shown(options.column)) {}

  Target read() && {
    find_rows();
    const bool numeric = 2 * count_rows(looks_numeric) > target_.rows.size() && spellings_.size() > 2;
    if (options_.kind ? options_.kind == TargetKind::kNumber : numeric) {
      read_numbers();
    } else {
      read_labels();
    }
    return std::move(target_);
  }

 private:
  struct Spelling {
    std::size_t rows = 0;
    double number = 0;
    std::int32_t label = 0;
  };

  std::size_t count_rows(const auto& wanted) const {
    std::size_t rows = 0;
    for (const auto& [text, spelling] : spellings_) rows += wanted(text) ? spelling.rows : 0;
    return rows;
  }

  std::optional<std::size_t> first_row(const auto& wanted) const {
    const auto found =
        std::ranges::find_if(target_.rows, [&](std::size_t row) { return wanted(cells_[row]); });
    return found == target_.rows.end() ? std::nullopt : std::optional(*found);
  }

  void find_rows() {
    std::set<std::string> missing{""};
    for (const std::string& word : options_.missing) missing.insert(corpus::ascii_lowercase(word));
    std::map<std::string_view, std::size_t> left_out;
    for (std::size_t row = 0; row < cells_.size(); ++row) {
      if (missing.contains(corpus::ascii_lowercase(cells_[row]))) {
        ++left_out[cells_[row]];
        continue;
      }
      target_.rows.push_back(row);
      ++spellings_[cells_[row]].rows;
    }
    if (target_.rows.empty()) throw TargetError(fmt::format("no row has a value in the column {}", column_));
    if (left_out.empty()) return;
    std::string note =
        fmt::format("Left out {} with no {}", counted(cells_.size() - target_.rows.size(), "row"), column_);
    for (const auto& [word, rows] : left_out) {
      if (!word.empty()) note += fmt::format("; {} is in {} (--missing)", shown(word), rows);
    }
    target_.notes.push_back(note);
  }

  [[noreturn]] void refuse_single(std::string_view kind) const {
    throw TargetError(fmt::format("the column {} has a single {}, {}, so there is nothing to predict",
                                  column_, kind, shown(cells_[target_.rows[0]])));
  }

  /// The mark that reads more rows. If both read all, as with 1,234, it must not matter or be stated.
  char choose_decimal_mark() {
    if (options_.decimal_mark) return *options_.decimal_mark;
    const auto readable = [&](char mark) {
      return count_rows([mark](std::string_view text) { return written_number(text, mark).has_value(); });
    };
    if (const std::size_t by_point = readable('.'), by_comma = readable(','); by_point != by_comma) {
      return by_point > by_comma ? '.' : ',';
    }
    const auto has_two_readings = [](std::string_view text) {
      const std::optional<double> by_point = written_number(text, '.');
      const std::optional<double> by_comma = written_number(text, ',');
      return by_point && by_comma && by_point != by_comma;
    };
    const std::optional<std::size_t> row = first_row(has_two_readings);
    if (!row) return '.';
    const std::string doubt =
        fmt::format("{} in the column {} may be {} or {}", shown(cells_[*row]), column_,
                    *written_number(cells_[*row], '.'), *written_number(cells_[*row], ','));
    if (first_row([](std::string_view text) { return text.find('.') == std::string_view::npos; })) {
      throw TargetError(doubt + "; set --decimal to point or comma", row);
    }
    // Every row has three decimal places.
    target_.warnings.push_back(doubt + "; the first is taken unless --decimal is comma");
    return '.';
  }

  void read_numbers() {
    const char mark = choose_decimal_mark();
    const auto is_unreadable = [mark](std::string_view text) {
      const std::optional<double> number = written_number(text, mark);
      return !number || std::abs(*number) > kLargestNumber;
    };
    if (const std::optional<std::size_t> row = first_row(is_unreadable)) {
      throw TargetError(
          fmt::format(
              "{} in the column {} is {}; correct or empty the cell, or set --kind label if the column "
              "holds labels",
              shown(cells_[*row]), column_,
              written_number(cells_[*row], mark) ? "past the limit of 1e100"
              : mark == ','                      ? "not a number with a decimal comma"
                                                 : "not a number"),
          row);
    }
    std::set<double> distinct;
    for (auto& [text, spelling] : spellings_) distinct.insert(spelling.number = *written_number(text, mark));
    if (*distinct.rbegin() - *distinct.begin() < 1 / kLargestNumber) refuse_single("value");
    if (distinct.size() == 2 && !options_.kind) {
      // Such as 0, 1 and 1.0.
      for (auto& [text, spelling] : spellings_) spelling.label = spelling.number == *distinct.begin() ? 0 : 1;
      for (const double number : distinct) target_.names.push_back(fmt::format("{}", number));
      give_labels();
      return;
    }
    if (target_.rows.size() < kFewestNumbers) {
      throw TargetError(fmt::format("the column {} has {}, and a fit needs at least {}", column_,
                                    counted(target_.rows.size(), "number"), kFewestNumbers));
    }
    target_.kind = TargetKind::kNumber;
    for (const std::size_t row : target_.rows) target_.numbers.push_back(spellings_[cells_[row]].number);
    refuse_total();
    if (mark == ',') target_.notes.push_back(fmt::format("{} has decimal commas (--decimal)", column_));
    if (!options_.kind && distinct.size() <= kMostLikelyCodes &&
        std::ranges::all_of(distinct, [](double number) { return number == std::floor(number); })) {
      target_.notes.push_back(
          fmt::format("{} is taken as a quantity; if its {} values are codes, set --kind label", column_,
                      distinct.size()));
    }
  }

  /// A spreadsheet's last row may be a sum, which would swamp the others.
  void refuse_total() const {
    const std::vector<double>& numbers = target_.numbers;
    double sum = 0;
    double largest = 0;
    for (const double number : std::span(numbers).first(numbers.size() - 1)) {
      sum += number;
      largest = std::max(largest, std::abs(number));
    }
    if (std::abs(sum) <= 2 * largest || std::abs(numbers.back() - sum) > kRoundingOfTotal * std::abs(sum))
      return;
    throw TargetError(fmt::format("{} in the column {} is the total of the rows above it; remove this row",
                                  shown(cells_[target_.rows.back()]), column_),
                      target_.rows.back());
  }

  void read_labels() {
    if (spellings_.size() == 1) refuse_single("class");
    if (spellings_.size() > kMostLabels) {
      throw TargetError(fmt::format("the column {} has {}, past the limit of {}", column_,
                                    counted(spellings_.size(), "label"), kMostLabels));
    }
    if (spellings_.size() == target_.rows.size()) {
      throw TargetError(
          fmt::format("no two rows share a label in the column {}, so none can be learned", column_));
    }
    std::map<std::string, std::string_view> alike;
    std::vector<std::string_view> lone;
    for (auto& [text, spelling] : spellings_) {
      spelling.label = static_cast<std::int32_t>(target_.names.size());
      target_.names.push_back(text);
      if (spelling.rows == 1) lone.push_back(text);
      const auto [other, is_new] = alike.try_emplace(corpus::column_key(text), text);
      if (is_new || looks_numeric(text)) continue;
      target_.warnings.push_back(
          fmt::format("{} and {} are taken as two labels", shown(other->second), shown(text)));
    }
    if (!lone.empty()) {
      target_.warnings.push_back(
          fmt::format("{} in one row only, such as {}", counted(lone.size(), "label"), shown(lone[0])));
    }
    give_labels();
  }

  void give_labels() {
    for (const std::size_t row : target_.rows) target_.labels.push_back(spellings_[cells_[row]].label);
  }

  const StringTable& cells_;
  const TargetOptions& options_;
  std::string column_;
  std::map<std::string_view, Spelling> spellings_;
  Target target_;
};

}  // namespace

Target read_target(const StringTable& cells, const TargetOptions& options) {
  return TargetReader(cells, options).read();
}

Folds deal_folds(const Target& target, std::size_t most, const StringTable& groups) {
  std::vector<std::vector<std::size_t>> members;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t row = 0; row < target.rows.size(); ++row) {
    const std::string_view group = groups.empty() ? "" : groups[target.rows[row]];
    const std::size_t place =
        group.empty() ? members.size() : places.try_emplace(group, members.size()).first->second;
    if (place == members.size()) members.emplace_back();
    members[place].push_back(row);
  }
  const auto label_of = [&](const std::vector<std::size_t>& rows) {
    return target.kind == TargetKind::kLabel ? target.labels[rows[0]] : 0;
  };
  std::ranges::stable_sort(members, {},
                           [&](const auto& rows) { return std::pair(label_of(rows), -std::ssize(rows)); });

  Folds folds{.count = std::min(most, members.size()),
              .of_row = std::vector<std::uint8_t>(target.rows.size())};
  // Each fold's rows of the label that is being dealt, and of all.
  std::vector<std::pair<std::size_t, std::size_t>> sizes(folds.count);
  for (std::size_t at = 0; at < members.size(); ++at) {
    if (at != 0 && label_of(members[at]) != label_of(members[at - 1])) {
      for (auto& size : sizes) size.first = 0;
    }
    const auto smallest = std::ranges::min_element(sizes);
    smallest->first += members[at].size();
    smallest->second += members[at].size();
    for (const std::size_t row : members[at]) folds.of_row[row] = smallest - sizes.begin();
  }
  const std::size_t largest = std::ranges::max(sizes | std::views::values);
  if (!groups.empty() && target.rows.size() - largest < 2)
    throw TargetError("nearly all the rows are in one group, so none can be held out (--group)");
  return folds;
}

}  // namespace lyre::predict
