#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "covariates/dates.hpp"

namespace lyre {

/// A column, and how it enters a regression.
struct Term {
  std::string column;
  bool smooth = false;  ///< `s(day)`: a spline in place of a straight line.
  bool factor = false;  ///< `factor(year)`: categories, though they look like numbers or dates.
  DateOrder order = DateOrder::kAuto;  ///< `dmy(date)` or `mdy(date)`.

  bool operator==(const Term&) const = default;
};

/// Reads one, whatever column it names.
Term read_term(std::string_view text, std::span<const std::string> columns = {});

/// Reads such as `rating,s(dmy(date))`. A text that is itself one of `columns` is never taken apart. Throws
/// an InputError that lists the columns if a term names none of them.
std::vector<Term> read_terms(std::span<const std::string> texts, std::span<const std::string> columns);

}  // namespace lyre
