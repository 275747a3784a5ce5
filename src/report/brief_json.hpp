#pragma once

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace lyre {

/// Fewer digits make a smaller page.
inline nlohmann::json brief(std::optional<double> value, int digits = 4) {
  if (!value || !std::isfinite(*value)) return nullptr;
  // Most values are counts, which are brief already.
  const bool is_brief = *value == std::floor(*value) && std::abs(*value) < std::pow(10.0, digits);
  const double rounded =
      is_brief ? *value : std::strtod(fmt::format("{:.{}g}", *value, digits).c_str(), nullptr);
  constexpr double kLargestWhole = 1e15;
  if (rounded == std::floor(rounded) && std::abs(rounded) < kLargestWhole) return std::llround(rounded);
  return rounded;
}

}  // namespace lyre
