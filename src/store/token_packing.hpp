#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/narrow_vector.hpp"
#include "core/types.hpp"

// A checkpoint's time is mostly the disk's, so its tokens are packed. docs/file-formats.md has the layouts.

namespace lyre {

/// Each word as its step from the one before, which in a sorted document is a byte or two.
void pack_tokens(NarrowSpan words, std::vector<std::uint8_t>& bytes);
/// Each topic in as many bits as the largest needs.
void pack_tokens(std::span<const Topic> topics, std::vector<std::uint8_t>& bytes);

/// Each returns whether the bytes held exactly `count` tokens.
[[nodiscard]] bool unpack_tokens(std::span<const std::uint8_t> bytes, std::size_t count,
                                 std::vector<WordId>& words);
[[nodiscard]] bool unpack_tokens(std::span<const std::uint8_t> bytes, std::size_t count,
                                 std::vector<Topic>& topics);

}  // namespace lyre
