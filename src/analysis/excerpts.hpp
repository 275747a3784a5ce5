#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/narrow_vector.hpp"
#include "inference/model.hpp"

namespace lyre {

/// A few lines' worth of a text.
std::string shortened_for_card(std::string_view text, std::size_t most_bytes = 240);
/// A document's first words, or its commonest if it has no order.
std::string card_words(const Model& model, NarrowSpan tokens, bool ordered);

}  // namespace lyre
