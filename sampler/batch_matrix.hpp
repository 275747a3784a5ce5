#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sampler/matrix_cell.hpp"
#include "sampler/work.hpp"

namespace lyre {

/// Compressed sparse rows, with no line for a row that is empty.
struct MatrixLines {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint64_t> offsets{0};
  std::vector<MatrixCell> cells;

  [[nodiscard]] std::span<const MatrixCell> line(std::size_t line) const {
    return std::span(cells).subspan(offsets[line], offsets[line + 1] - offsets[line]);
  }
};

/// How often each of a batch's words is in each of the shard's documents, both ways round.
struct BatchMatrix {
  MatrixLines by_document;
  MatrixLines by_word;  ///< Each line by rising document.
};

/// One for each batch of work that has one round.
std::vector<BatchMatrix> batch_matrices(const Work& work);

}  // namespace lyre
