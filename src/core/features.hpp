#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace lyre {

/// One entry of a document's row in a design matrix.
struct Feature {
  std::uint32_t index = 0;
  float value = 0;

  auto operator<=>(const Feature&) const = default;
};

/// Some documents' covariates, as sparse rows of one length. There are none unless a model asks for them.
struct Features {
  std::uint32_t width = 0;  ///< Every index is below this.
  std::uint32_t in_row = 0;
  std::vector<Feature> entries;

  [[nodiscard]] bool empty() const { return width == 0; }
  [[nodiscard]] std::span<const Feature> row(std::size_t document) const {
    return std::span(entries).subspan(document * in_row, in_row);
  }
};

}  // namespace lyre
