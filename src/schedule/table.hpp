#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "core/expected_rows.hpp"

// How a word-topic table is handed over, a slice at a time, since no rank need hold it all.

namespace lyre {

/// Is given some words, and a row for each.
template <typename Rows>
using SliceVisitor = std::function<void(std::span<const WordId>, const Rows&)>;
using RowVisitor = SliceVisitor<CountRows>;
using ExpectedRowVisitor = SliceVisitor<ExpectedRows>;

/// The table that EM starts from.
struct EmTable {
  std::vector<double> totals;
  ExpectedRowSource rows;
};

}  // namespace lyre
