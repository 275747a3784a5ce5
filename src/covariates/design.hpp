#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "covariates/encoding.hpp"

namespace lyre {

/// How a model turns documents' metadata into features. Feature 0 is the intercept. A model without
/// covariates has an empty one.
struct Design {
  std::vector<Encoding> terms;

  [[nodiscard]] bool empty() const { return terms.empty(); }
  [[nodiscard]] std::uint32_t width() const;
  [[nodiscard]] std::vector<std::string> columns() const;

  using CellOf = std::function<std::string_view(std::size_t document, std::size_t term)>;
  /// Adds to `incomplete` the documents with a missing value or an unknown level. Throws an InputError for a
  /// cell that should be a number or a date.
  [[nodiscard]] Features encode(std::size_t documents, const CellOf& cell, std::uint64_t& incomplete) const;
  /// The same from the cells of a Corpus: for each document, one for each of `names`.
  [[nodiscard]] Features encode(std::span<const std::string> names, const StringTable& cells,
                                std::uint64_t& incomplete) const;
};

/// Throws an InputError that lists the names if this is not among them.
std::size_t place_of_column(std::span<const std::string> names, std::string_view name);

/// The empty design is the empty text.
std::string to_json(const Design& design);
/// Nothing unless the text is a whole design.
std::optional<Design> design_from_json(std::string_view text);

}  // namespace lyre
