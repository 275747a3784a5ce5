#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lyre {

/// Many strings in one buffer: 8 bytes each beyond their text, where std::string takes 32.
struct StringTable {
  std::string text;
  /// String i is the text from offsets[i] to offsets[i + 1].
  std::vector<std::uint64_t> offsets{0};

  [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return std::string_view(text).substr(offsets[index], offsets[index + 1] - offsets[index]);
  }

  void push_back(std::string_view string) {
    text += string;
    offsets.push_back(text.size());
  }

  bool operator==(const StringTable&) const = default;
};

}  // namespace lyre
