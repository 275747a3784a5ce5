#include "predict/sparse_matrix.hpp"

#include <numeric>

namespace lyre::predict {

double SparseMatrix::density() const {
  return values.empty() ? 0 : static_cast<double>(values.size()) / static_cast<double>(rows() * width);
}

SparseMatrix SparseMatrix::slice(std::size_t first_row, std::size_t end_row) const {
  const std::uint64_t first = offsets[first_row];
  const std::uint64_t end = offsets[end_row];
  SparseMatrix part{.width = width,
                    .offsets = {offsets.data() + first_row, offsets.data() + end_row + 1},
                    .columns = {columns.data() + first, columns.data() + end},
                    .values = {values.data() + first, values.data() + end}};
  for (std::uint64_t& offset : part.offsets) offset -= first;
  return part;
}

SparseMatrix SparseMatrix::transposed() const {
  SparseMatrix result{.width = rows(),
                      .offsets = std::vector<std::uint64_t>(width + 1),
                      .columns = std::vector<std::uint32_t>(values.size()),
                      .values = std::vector<float>(values.size())};
  for (const std::uint32_t column : columns) ++result.offsets[column + 1];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  std::vector<std::uint64_t> next = result.offsets;
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::uint64_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      const std::uint64_t to = next[columns[at]]++;
      result.columns[to] = static_cast<std::uint32_t>(row);
      result.values[to] = values[at];
    }
  }
  return result;
}

std::vector<float> SparseMatrix::dense() const {
  std::vector<float> cells(rows() * width);
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::uint64_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      cells[(row * width) + columns[at]] = values[at];
    }
  }
  return cells;
}

}  // namespace lyre::predict
