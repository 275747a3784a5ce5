#include "predict/target.hpp"

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace lyre::predict {
namespace {

using Cells = std::vector<std::string>;

Target target_of(const Cells& cells, const TargetOptions& options = {.column = "y"}) {
  StringTable table;
  for (const std::string& cell : cells) table.push_back(cell);
  return read_target(table, options);
}

std::string refusal_of(const Cells& cells, const TargetOptions& options = {.column = "y"}) {
  return test::input_error([&] { target_of(cells, options); });
}

TEST_CASE("numbers are read as people write them") {
  for (const Cells& cells :
       {Cells{"0.5", "-2", "1234.5", "1000000"}, Cells{".5", "\u22122.0", "+1.2345E3", "1e+06"},
        Cells{"0,5", "-2", "1234,5", "1000000"}, Cells{"0.50", "-2", "1,234.5", "1,000,000"},
        Cells{"0,500", "-2", "1.234,5", "1.000.000"}, Cells{"0,5", "-2", "1\u202f234,5", "1 000\u00a0000"},
        Cells{"0.5", "-2", "1'234.5", "1'000'000"}}) {
    CAPTURE(cells);
    CHECK(target_of(cells).numbers == std::vector<double>{0.5, -2, 1234.5, 1e6});
  }
}

TEST_CASE("a number with two readings is refused until the mark is stated") {
  const Cells cells{"950", "1,234", "12", "7"};
  CHECK_HAS(refusal_of(cells), "'1,234' in the column 'y' may be 1234 or 1.234; set --decimal");
  CHECK(target_of(cells, {.column = "y", .decimal_mark = '.'}).numbers[1] == 1234);
  CHECK(target_of(cells, {.column = "y", .decimal_mark = ','}).numbers[1] == 1.234);
  CHECK_HAS(refusal_of({"950", "1.234", "12", "7"}), "may be 1.234 or 1234");
  const Target fixed_places = target_of({"9.500", "1.234", "12.000", "7.125"});
  CHECK(fixed_places.numbers[0] == 9.5);
  CHECK(fixed_places.warnings.size() == 1);
}

TEST_CASE("an unreadable number is refused, and never makes the column one of labels") {
  for (const std::string cell :
       {"good", "1,5", "1.2.3", "12,34.5", "1 2", "inf", "45%", "-", "1e999", ",", "- 100"}) {
    CHECK_HAS(refusal_of({"0.5", "1.5", cell, "2.5", "1.5"}),
              "'" + cell + "' in the column 'y' is not a number");
  }
  CHECK_HAS(refusal_of({"1", "2", "3", "1e200"}), "past the limit");
  CHECK_HAS(refusal_of({"$5", "$6", "$5", "$7"}), "set --kind label");
}

TEST_CASE("the kind follows from the column unless it is set") {
  CHECK(target_of({"b", "a", "b", "c"}).labels == std::vector{1, 0, 1, 2});
  CHECK(target_of({"+1", "-1", "-1", "+1"}).names.text == "+1-1");
  CHECK(target_of({"1", "0", "1.0", "0.0"}).labels == std::vector{1, 0, 1, 0});
  CHECK(target_of({"1", "0", "1", "0"}, {.column = "y", .kind = TargetKind::kNumber}).numbers.size() == 4);
  const Cells codes{"1", "2", "3", "3"};
  CHECK(target_of(codes).kind == TargetKind::kNumber);
  CHECK_HAS(target_of(codes).notes.at(0), "if its 3 values are codes, set --kind label");
  CHECK(target_of(codes, {.column = "y", .kind = TargetKind::kLabel}).names.size() == 3);
  CHECK_HAS(target_of({"Spam", "spam", "Spam", "spam"}).warnings.at(0), "'Spam' and 'spam' are taken as two");
}

TEST_CASE("rows with no target are counted and left out") {
  const Cells cells{"EU", "", "NA", "AS", "EU", "NA", "nan"};
  const Target target = target_of(cells);
  CHECK(target.rows == std::vector<std::size_t>{0, 3, 4});
  CHECK_HAS(target.notes.at(0), "Left out 4 rows with no 'y'; 'NA' is in 2");
  CHECK(target_of(cells, {.column = "y", .missing = {"nan"}}).names.text == "ASEUNA");
}

TEST_CASE("a column with nothing to learn is refused") {
  CHECK_HAS(refusal_of({"", "NA"}), "no row has a value");
  CHECK_HAS(refusal_of({"a", "", "a"}), "a single class, 'a'");
  CHECK_HAS(refusal_of({"1", "1.0", "1e0", "1"}), "a single value");
  CHECK_HAS(refusal_of({"a", "b", "c"}), "no two rows share a label");
  CHECK_HAS(refusal_of({"1", "2", "3"}), "at least 4");
  CHECK_HAS(refusal_of({"1.5", "2", "3", "2", "8.5"}),
            "'8.5' in the column 'y' is the total of the rows above");
  Cells many;
  for (std::size_t label = 0; label <= kMostLabels; ++label) many.push_back("a" + std::to_string(label));
  CHECK_HAS(refusal_of(many), "1,001 labels, past the limit of 1000");
}

TEST_CASE("each fold has its part of each label") {
  CHECK(deal_folds(target_of({"a", "b", "a", "b", "a", "b"}), 2).of_row ==
        std::vector<std::uint8_t>{0, 1, 1, 0, 0, 1});
}

TEST_CASE("a group stays in one fold") {
  const Target target = target_of({"a", "b", "", "a", "b", "a", "b"});
  StringTable groups;
  StringTable alike;
  for (const char* group : {"x", "y", "z", "x", "y", "", ""}) {
    groups.push_back(group);
    alike.push_back("x");
  }
  CHECK(deal_folds(target, 2, groups).of_row == std::vector<std::uint8_t>{0, 1, 0, 1, 1, 0});
  CHECK(deal_folds(target, 5, groups).count == 4);
  CHECK_THROWS_AS(deal_folds(target, 2, alike), TargetError);
}

}  // namespace
}  // namespace lyre::predict
