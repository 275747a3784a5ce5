#include "covariates/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace lyre {

Column read_column(const Term& term, const StringTable& cells) {
  return term.factor ? read_categories(cells) : read_column(term.column, cells, term.order);
}

std::uint32_t Encoding::width() const {
  return column.kind == ColumnKind::kCategory ? column.levels.size()
         : degree == 0                        ? 1
                                              : knots.size() - 1 + degree;
}

void Encoding::encode(double value, std::uint32_t first, std::vector<Feature>& features) const {
  if (std::isnan(value)) {
    features.insert(features.end(), degree + 1, {first, 0});
  } else if (column.kind == ColumnKind::kCategory) {
    features.push_back({first + static_cast<std::uint32_t>(value), 1});
  } else if (degree == 0) {
    features.push_back({first, static_cast<float>((2 * (value - knots[0]) / (knots[1] - knots[0])) - 1)});
  } else {
    value = std::clamp(value, knots.front(), knots.back());
    const auto piece = std::upper_bound(knots.begin(), knots.end() - 1, value) - knots.begin() - 1;
    const auto knot = [&](std::ptrdiff_t at) {
      return knots[std::clamp<std::ptrdiff_t>(at, 0, std::ssize(knots) - 1)];
    };
    // The recursion of Cox and de Boor, over the functions that are not zero on this piece.
    std::array<double, 4> basis{1};
    for (std::ptrdiff_t order = 1; order <= degree; ++order) {
      for (std::ptrdiff_t at = order - 1; at >= 0; --at) {
        const double left = knot(piece + at + 1 - order);
        const double risen = basis[at] * (value - left) / (knot(piece + at + 1) - left);
        basis[at + 1] += risen;
        basis[at] -= risen;
      }
    }
    for (std::uint32_t at = 0; at <= degree; ++at)
      features.push_back({first + static_cast<std::uint32_t>(piece) + at, static_cast<float>(basis[at])});
  }
}

std::vector<double> distinct_values(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

Encoding choose_encoding(const Term& term, const Column& column, std::uint32_t freedom) {
  const std::vector<double> values = distinct_values(column.values);
  if (values.size() < 2) {
    throw InputError(fmt::format("the column '{}' has {}, so it explains nothing", term.column,
                                 values.empty() ? "no values" : "only one value"));
  }
  Encoding encoding{.name = term.column,
                    .column = {.kind = column.kind, .levels = column.levels, .order = column.order},
                    .knots = {values.front(), values.back()}};
  if (!term.smooth) return encoding;
  if (column.kind == ColumnKind::kCategory) {
    throw InputError(fmt::format("s({}) needs numbers or dates, and the column has such as '{}'", term.column,
                                 column.levels.back().substr(0, 60)));
  }
  freedom = std::min<std::size_t>(freedom, values.size() - 1);
  encoding.degree = std::min(freedom, 3U);
  const std::size_t pieces = freedom - encoding.degree + 1;
  for (std::size_t piece = 1; piece < pieces; ++piece)
    encoding.knots.insert(encoding.knots.end() - 1,
                          values[((piece * (values.size() - 1)) + (pieces / 2)) / pieces]);
  return encoding;
}

}  // namespace lyre
