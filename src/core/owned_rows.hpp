#pragma once

#include <vector>

#include "core/types.hpp"

namespace lyre {

/// Rows of the word-topic table that one rank owns.
template <typename Rows>
struct OwnedRows {
  std::vector<WordId> words;
  Rows rows;
};

}  // namespace lyre
