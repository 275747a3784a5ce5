#pragma once

#include <cstdint>
#include <vector>

namespace lyre::predict {

/// Compressed sparse rows. Columns rise within a row.
struct SparseMatrix {
  std::size_t width = 0;
  std::vector<std::uint64_t> offsets{0};
  std::vector<std::uint32_t> columns{};
  std::vector<float> values{};

  [[nodiscard]] std::size_t rows() const { return offsets.size() - 1; }
  /// The share of the cells that are stored.
  [[nodiscard]] double density() const;

  /// Adds to the row being written.
  void push(std::size_t column, double value) {
    columns.push_back(static_cast<std::uint32_t>(column));
    values.push_back(static_cast<float>(value));
  }
  void end_row() { offsets.push_back(values.size()); }

  [[nodiscard]] SparseMatrix slice(std::size_t first_row, std::size_t end_row) const;
  [[nodiscard]] SparseMatrix transposed() const;
  /// Every cell, row after row.
  [[nodiscard]] std::vector<float> dense() const;
};

}  // namespace lyre::predict
