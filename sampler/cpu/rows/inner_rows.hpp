#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "core/count_rows.hpp"
#include "cpu/cpu_kernel.hpp"
#include "cpu/rows/dense_rows.hpp"
#include "cpu/rows/sparse_rows.hpp"

namespace lyre::cpu {

using InnerRows = std::variant<SparseRows<std::uint16_t>, SparseRows<std::uint32_t>, DenseRows>;

struct InnerSize {
  std::uint32_t topics = 0;
  std::uint64_t tokens = 0;
  std::uint64_t longest = 0;  ///< The tokens of one row.
  std::uint64_t entries = 0;  ///< A guess will do.
};

/// Replaces the rows with those that write(first, last, part) adds to an empty part for each range, in the
/// form that suits them.
void fill_inner_rows(InnerRows& rows, InnerSize size, const CpuOptions& options,
                     std::span<const std::size_t> cuts,
                     const std::function<void(std::size_t first, std::size_t last, CountRows& part)>& write);

/// A draw depends on the rows' form and on the order of their entries. This makes both follow from the counts
/// alone, so that a resumed chain goes on alike.
void tidy_inner_rows(std::unique_ptr<InnerRows>& rows, InnerSize size, const CpuOptions& options,
                     std::span<const std::size_t> cuts);

/// Adds a document's topic counts as a row.
void append_document(const Shard& shard, std::size_t document, std::span<const Topic> assignments,
                     TopicTally& tally, CountRows& rows);

}  // namespace lyre::cpu
