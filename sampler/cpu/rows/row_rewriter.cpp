#include "cpu/rows/row_rewriter.hpp"

#include <array>

#include "core/parallel.hpp"

namespace lyre::cpu {

void RowRewriter::begin(CountRows& table, std::span<const std::uint32_t> changing) {
  table_ = &table;
  changing_ = changing;
  ++number_;
  if (spans_.size() <= changing.size()) {
    spans_.resize(changing.size() + 1);
    set_in_.resize(changing.size());
  }
  for (Staging& staging : staging_) {
    if (staging.rows.topics() != table.topics()) staging.rows = CountRows(table.topics());
    staging.rows.clear();
    staging.replaced = 0;
  }
}

void RowRewriter::replace(std::size_t index, std::span<const CountRows::Unit> units, int thread) {
  CountRows& staged = staging_[thread].rows;
  const auto first = static_cast<std::uint32_t>(staged.rows());
  const std::size_t after_previous = index == 0 ? 0 : changing_[index - 1] + 1;
  if (after_previous < changing_[index]) staged.append(*table_, after_previous, changing_[index]);
  staged.append(std::array<std::uint64_t, 2>{0, units.size()}, units.data());
  spans_[index] = {.rows = &staged, .first = first, .last = static_cast<std::uint32_t>(staged.rows())};
  set_in_[index] = number_;
  ++staging_[thread].replaced;
}

void RowRewriter::finish() {
  const auto threads = static_cast<int>(staging_.size());
  std::size_t replaced = 0;
  for (const Staging& staging : staging_) replaced += staging.replaced;
  if (replaced == 0) return;
  if (replaced < changing_.size()) {
    const std::vector<std::size_t> cuts =
        cut_evenly(changing_.size(), threads, [](std::size_t index) { return 16 * index; });
    parallel_for(threads, cuts.size() - 1, [&](std::size_t range, int thread) {
      for (std::size_t index = cuts[range]; index < cuts[range + 1]; ++index) {
        if (set_in_[index] != number_) replace(index, table_->units(changing_[index]), thread);
      }
    });
  }
  CountRows& staged = staging_[0].rows;
  const auto first = static_cast<std::uint32_t>(staged.rows());
  staged.append(*table_, changing_.back() + 1, table_->rows());
  spans_[changing_.size()] = {
      .rows = &staged, .first = first, .last = static_cast<std::uint32_t>(staged.rows())};
  join_rows(std::span(spans_).first(changing_.size() + 1), *table_, threads);
}

}  // namespace lyre::cpu
