#pragma once

#include <cstdint>

#include "corpus/io/stream.hpp"

namespace lyre::corpus {

/// Lays a decompressor over `bytes` for each compression that they begin as, and returns whether there was
/// any.
bool decompress(Lookahead& bytes);

/// A StreamError if so few stored bytes may not unpack to so many.
void check_unpacked_size(std::uint64_t unpacked, std::uint64_t stored);

}  // namespace lyre::corpus
