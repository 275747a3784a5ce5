#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "core/parallel_rows.hpp"

namespace lyre::cpu {

/// Replaces some rows of a packed table, on many threads and in any order.
///
/// Rows change length, so each thread stages its new ones, with the unchanged rows that lead up to them. All
/// are then copied back into the table's own memory.
class RowRewriter {
 public:
  explicit RowRewriter(int threads) : staging_(threads) {}

  /// `changing` rises, and both outlive finish().
  void begin(CountRows& table, std::span<const std::uint32_t> changing);
  [[nodiscard]] const CountRows& table() const { return *table_; }

  /// Gives row changing[index] its new entries.
  void replace(std::size_t index, std::span<const CountRows::Unit> units, int thread);
  /// Rows that were not replaced stay as they are.
  void finish();

 private:
  struct alignas(128) Staging {
    CountRows rows{1};
    std::size_t replaced = 0;
  };

  CountRows* table_ = nullptr;
  std::span<const std::uint32_t> changing_;
  std::vector<Staging> staging_;
  std::vector<RowSpan> spans_;  ///< For each changing row, and one for the rows after the last.
  /// The number of the rewriting that last set each span, which saves clearing them.
  std::vector<std::uint64_t> set_in_;
  std::uint64_t number_ = 0;
};

}  // namespace lyre::cpu
