#pragma once

#include <string>

#include "cuda/plan.hpp"

namespace lyre::gpu {

struct OpenCard {
  Card card;
  std::string name;
};

/// Selects a GPU and measures it. Throws InputError if it cannot be used.
OpenCard open_card(int device);

/// Selects it again: another kernel, or another thread, may have had the last call.
void select(int device);

}  // namespace lyre::gpu
