#include "covariates/term.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lyre/error.hpp"

namespace lyre {

Term read_term(std::string_view text, std::span<const std::string> columns) {
  Term term;
  const auto unwrap = [&](std::string_view opening) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    if (std::ranges::count(columns, text) != 0 || !text.starts_with(opening) || !text.ends_with(')'))
      return false;
    text = text.substr(opening.size(), text.size() - opening.size() - 1);
    return true;
  };
  term.smooth = unwrap("s(");
  term.factor = !term.smooth && unwrap("factor(");
  if (!term.factor && unwrap("dmy(")) term.order = DateOrder::kDayFirst;
  if (!term.factor && unwrap("mdy(")) term.order = DateOrder::kMonthFirst;
  term.column = text;
  return term;
}

std::vector<Term> read_terms(std::span<const std::string> texts, std::span<const std::string> columns) {
  std::vector<Term> terms;
  const auto is_column = [&](const Term& term) { return std::ranges::count(columns, term.column) != 0; };
  for (const std::string_view text : texts) {
    const bool is_list = !is_column(read_term(text, columns));
    for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
      end = is_list ? std::min(text.find(',', start), text.size()) : text.size();
      terms.push_back(read_term(text.substr(start, end - start), columns));
      if (is_column(terms.back())) continue;
      throw InputError(fmt::format("there is no column '{}' among the run's corpus.metadata_columns: '{}'",
                                   terms.back().column, fmt::join(columns, "', '")));
    }
  }
  return terms;
}

}  // namespace lyre
