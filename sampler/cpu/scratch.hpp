#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/huge_vector.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/tokens.hpp"

namespace lyre::cpu {

/// Room for one lane's proposals, enough for a row with every topic.
struct Scratch {
  void resize(std::size_t topics) {
    const std::size_t entries = topics + kPadding;
    running_sums.resize(entries);
    prior_running_sums.resize(entries);
    shared_entries.resize(entries);
    shared_masks.resize((entries / kBlock) + 4);
    inner_row.resize(entries * sizeof(SparseRows<std::uint32_t>::Entry));
  }

  HugeArray<float> running_sums;
  HugeArray<float> prior_running_sums;
  HugeArray<SparseRows<std::uint16_t>::Entry> shared_entries;
  HugeArray<std::uint16_t> shared_masks;  ///< For each block of the row, which entries are shared.
  HugeArray<std::byte> inner_row;         ///< The lane's own copy of a row that it may not change.
};

}  // namespace lyre::cpu
