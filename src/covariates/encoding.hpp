#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/features.hpp"
#include "covariates/column.hpp"
#include "covariates/term.hpp"

namespace lyre {

/// As the term asks.
Column read_column(const Term& term, const StringTable& cells);

/// How a column's values become features: an indicator for each level, a number scaled to -1..1, or the basis
/// of a B-spline.
struct Encoding {
  std::string name;
  Column column;  ///< With no values.
  /// The least and the greatest value, and between them a spline's inner knots.
  std::vector<double> knots;
  std::uint32_t degree = 0;  ///< Of a spline, and else 0.

  [[nodiscard]] std::uint32_t width() const;
  /// Appends degree + 1 features, with indices from `first`. A missing value's are 0, and a spline is flat
  /// beyond its ends.
  void encode(double value, std::uint32_t first, std::vector<Feature>& features) const;
};

/// It depends only on which values occur. A spline is cubic, with `freedom` degrees of freedom, as far as the
/// values allow. Throws an InputError unless there are two values or more.
Encoding choose_encoding(const Term& term, const Column& column, std::uint32_t freedom);

/// The values that are not missing, rising, each once.
std::vector<double> distinct_values(std::vector<double> values);

}  // namespace lyre
