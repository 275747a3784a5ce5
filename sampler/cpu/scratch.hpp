#pragma once

#include <cstdint>

#include "cpu/huge_vector.hpp"
#include "cpu/sparse_rows.hpp"

namespace lyre::cpu {

/// Room for one token's proposal, enough for a row with every topic.
struct Scratch {
  void resize(std::size_t topics) {
    const std::size_t entries = topics + (2 * std::size_t{kBlock});
    running_sums.resize(entries);
    prior_running_sums.resize(entries);
    shared_entries.resize(entries);
    shared_masks.resize((entries / kBlock) + 4);
  }

  HugeVector<float> running_sums;
  HugeVector<float> prior_running_sums;
  HugeVector<SparseRows<std::uint16_t>::Entry> shared_entries;
  HugeVector<std::uint16_t> shared_masks;  ///< For each block of the row, which entries are shared.
};

}  // namespace lyre::cpu
