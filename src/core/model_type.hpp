#pragma once

#include <cstdint>
#include <string_view>

namespace lyre {

enum class ModelType : std::uint8_t { kLda, kPlsi };

/// As the config and the stored files spell it.
constexpr std::string_view type_name(ModelType type) { return type == ModelType::kPlsi ? "plsi" : "lda"; }

/// The most topics in which a word with this many tokens can have weight.
constexpr std::uint64_t most_entries(ModelType type, std::uint64_t tokens, std::uint64_t topics) {
  return tokens >= topics || (type == ModelType::kPlsi && tokens > 0) ? topics : tokens;
}

}  // namespace lyre
