#pragma once

#include <cstdint>

namespace lyre {

/// A non-zero of the document-word matrix, in the line of its document or of its word.
struct alignas(8) MatrixCell {
  std::uint32_t other = 0;  ///< The row of its word in the batch, or of its document in the shard.
  float tokens = 0;
};

}  // namespace lyre
