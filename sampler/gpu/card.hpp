#pragma once

#include <cstdint>
#include <string>

namespace lyre::gpu {

/// What a plan needs to know of a GPU.
struct Card {
  std::uint32_t multiprocessors = 0;
  std::uint64_t shared_bytes = 0;  ///< The most that one block can have.
  std::uint64_t free_bytes = 0;
};

struct OpenCard {
  Card card;
  std::string name;
};

/// Selects a GPU and measures it. Throws InputError if it cannot be used.
OpenCard open_card(int device);

/// Selects it again: another kernel, or another thread, may have had the last call.
void select(int device);

}  // namespace lyre::gpu
