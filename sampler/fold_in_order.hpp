#pragma once

#include <cstddef>

// What fixes the order of every sum in folding a document in. The CPU and the GPU both keep to it, and so
// give the same bits. sampler/cpu/fold_in.cpp has the mathematics.

namespace lyre::fold_in {

inline constexpr int kSteps = 50;
/// Sums over all topics run down this many columns, however wide the processor's vectors are.
inline constexpr std::size_t kColumns = 16;
/// Full rows are worked on this many at a time, which share the loads of the topics' arrays.
inline constexpr std::size_t kRowsAtOnce = 4;

/// Such a row is quicker written out in full. A document's full rows come first, then its short ones, and
/// each kind by rising word.
constexpr bool is_full_row(std::size_t entries, std::size_t topics) { return entries * 16 >= topics; }

}  // namespace lyre::fold_in
