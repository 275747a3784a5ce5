#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/huge_vector.hpp"
#include "cpu/lane_set.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/tokens.hpp"

namespace lyre::cpu {

/// Room for one thread's proposals, enough for rows with every topic.
struct Scratch {
  void resize(std::size_t topics) {
    const std::size_t entries = topics + kPadding;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      running_sums[lane].resize(entries);
      shared_entries[lane].resize(entries);
      shared_slots[lane].resize(entries);
      own_bits[lane].resize(entries);
      inner_row[lane].resize(entries * sizeof(SparseRows<std::uint32_t>::Entry));
    }
    small_running_sums.resize(entries);
    pieces.resize(kLanes * entries);
    shared_bits.resize(entries);
  }

  ByLane<HugeVector<float>> running_sums;
  ByLane<HugeArray<SparseRows<std::uint16_t>::Entry>> shared_entries;
  ByLane<HugeArray<std::uint16_t>> shared_slots;  ///< Where those are in their row.
  ByLane<HugeVector<std::uint8_t>> own_bits;      ///< For each vector of them, which has the token's topic.
  ByLane<HugeVector<std::byte>> inner_row;        ///< A lane's own copy of a row that it may not change.
  HugeArray<float> small_running_sums;
  HugeArray<std::uint32_t> pieces;
  HugeArray<std::uint32_t> shared_bits;  ///< For each piece.
};

}  // namespace lyre::cpu
