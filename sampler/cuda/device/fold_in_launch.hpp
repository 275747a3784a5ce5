#pragma once

// What the host hands to fold_in.cu.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/types.hpp"

namespace lyre::gpu {

/// A weight of zero fills a gap.
struct WeightCell {
  std::uint32_t topic = 0;
  float weight = 0;
};

/// A short row lists its cells in order. A full row is stored by the columns of fold_in_order.hpp: pair
/// 8 i + c has the i-th cell of column c, and that of column c + 8.
struct alignas(16) CellPair {
  WeightCell first;
  WeightCell second;
};

struct alignas(8) RowExtent {
  std::uint32_t first_pair = 0;
  std::uint32_t pairs = 0;
};

struct FoldInModel {
  std::uint32_t topics;
  double beta;
  const float* alpha;
  const float* inverse_mass;
  const RowExtent* rows;  ///< For each word.
  const CellPair* pairs;
};

struct alignas(8) DistinctWord {
  WordId word;
  float tokens;
};

/// Its words with full rows come first.
struct FoldInDocument {
  std::uint32_t first_word;
  std::uint32_t full_words;
  std::uint32_t words;
};

struct FoldInPiece {
  const FoldInDocument* documents;
  std::uint32_t document_count;
  const DistinctWord* words;
  float* tokens;  ///< The result: for each document, each topic's.
  float* leans;   ///< As much room again, or null to work in shared memory.
};

void fold_in_documents(cudaStream_t stream, const FoldInModel& model, const FoldInPiece& piece);

}  // namespace lyre::gpu
