#include <cmath>
#include <string>
#include <vector>

#include "covariates/design.hpp"
#include "support/catch.hpp"

namespace lyre::test {
namespace {

StringTable table_of(const std::vector<std::string>& cells) {
  StringTable table;
  for (const std::string& cell : cells) table.push_back(cell);
  return table;
}

std::string first_date(const std::vector<std::string>& cells, DateOrder order = DateOrder::kAuto) {
  const Column column = read_column("day", table_of(cells), order);
  return column.kind == ColumnKind::kDate ? date_text(column.values[0]) : "no date";
}

TEST_CASE("dates are read as people write them") {
  for (const char* text :
       {"2020-03-14", "2020/3/14", "20200314", "2020-03-14T23:30:00.250+01:00", "2020-03-14T01:02:03Z",
        "14.3.2020", "14/03/20", "3/14/2020 9:05 p.m.", "3/14/20 9:05 PM EST", "14 March 2020", "14-Mar-20",
        "the 14th of March, 2020", "Saturday, March 14th, 2020 at 10:00",
        "Sat, 14 Mar 2020 20:19:24 -0500 (CDT)", "Sat Mar 14 20:19:24 +0000 2020",
        "Sat Mar 14 20:19:24 UTC 2020", "2020年3月14日", " 2020-03-14 "}) {
    CAPTURE(text);
    CHECK(first_date({text}) == "2020-03-14");
  }
  for (const char* text : {"2020-10", "10/2020", "Oct 2020", "Oct-20", "2020Q4", "Q4 2020"}) {
    CAPTURE(text);
    CHECK(first_date({text}) == "2020-10-01");
  }
  for (const char* text : {"2020", "2020.5", "1.2.3", "2021-02-29", "May", "Mar 20", "10:30", "2020Q5",
                           "12345678", "route 9, 2020", "18-24", "-"}) {
    CAPTURE(text);
    CHECK(first_date({text}) == "no date");
  }
}

TEST_CASE("a column settles the order of day and month, or asks") {
  CHECK(first_date({"03/04/2020", "25/04/2020"}) == "2020-04-03");
  CHECK(first_date({"03/04/2020", "04/25/2020"}) == "2020-03-04");
  CHECK(first_date({"03/04/2020"}, DateOrder::kMonthFirst) == "2020-03-04");
  CHECK(first_date({"04/04/2020", "2020-01-02"}) == "2020-04-04");
  CHECK_THROWS_AS(first_date({"03/04/2020", "05/06/2020"}), AmbiguousDates);
  CHECK_THROWS_WITH(first_date({"25/04/2020", "04/25/2020"}), Catch::Contains("has its day first"));
  CHECK_THROWS_WITH(first_date({"25/04/2020"}, DateOrder::kMonthFirst), Catch::Contains("'25/04/2020'"));
}

TEST_CASE("a stray word among many numbers is refused, and a missing value is not") {
  std::vector<std::string> cells{"NA", "", "+2", "-1e3", "3", "4", "5", "6", "7", "8", "9", "10"};
  const Column column = read_column("age", table_of(cells));
  CHECK(column.kind == ColumnKind::kNumber);
  CHECK((std::isnan(column.values[0]) && std::isnan(column.values[1])));
  CHECK(column.values[3] == -1000);
  cells[0] = "unknown";
  CHECK_THROWS_WITH(read_column("age", table_of(cells)), Catch::Contains("'unknown'"));
  CHECK_THROWS_WITH(read_column("price", table_of({"1,5", "2", "$1,200"})), Catch::Contains("-1234.5"));
  CHECK(read_column("scale", table_of({"2", "1", "3+"})).levels == std::vector<std::string>{"1", "2", "3+"});
  CHECK(read_categories(table_of({"10", "9"})).levels == std::vector<std::string>{"9", "10"});
}

TEST_CASE("a column's own name is never taken apart") {
  const std::vector<std::string> columns{"s(x)", "a,b", "day"};
  const std::vector<std::string> texts{"s(x)", "factor(a,b)", "day, s(dmy(day))"};
  CHECK(read_terms(texts, columns) ==
        std::vector<Term>{{.column = "s(x)"},
                          {.column = "a,b", .factor = true},
                          {.column = "day"},
                          {.column = "day", .smooth = true, .order = DateOrder::kDayFirst}});
}

TEST_CASE("a stored design encodes as it did") {
  const StringTable cells = table_of({"1", "2", "4", "8", "16", "32"});
  Design design;
  for (const Term& term : {Term{.column = "x", .smooth = true}, Term{.column = "x", .factor = true}})
    design.terms.push_back(choose_encoding(term, read_column(term, cells), 4));
  const std::vector<std::string> names{"x"};
  const StringTable others = table_of({"4", "5", "99", ""});
  std::uint64_t incomplete = 0;
  const Features features = design.encode(names, others, incomplete);
  CHECK(incomplete == 3);
  CHECK(features.width == 12);
  CHECK(design_from_json(to_json(design))->encode(names, others, incomplete).entries == features.entries);
  CHECK_FALSE(design_from_json(R"([{"column": "x"}])"));
}

}  // namespace
}  // namespace lyre::test
