#pragma once

#include <cstddef>
#include <string_view>

namespace lyre::corpus {

constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_ascii_letter(c) || (c >= '0' && c <= '9'); }

/// 0 outside the text, on either side.
constexpr char byte_at(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : '\0'; }

/// Where the run of bytes that `belongs` accepts, from `at` on, ends.
template <typename Belongs>
constexpr std::size_t end_of_run(std::string_view text, std::size_t at, Belongs belongs) {
  while (at < text.size() && belongs(text[at])) ++at;
  return at;
}

/// Where such a run that ends before `at` begins.
template <typename Belongs>
constexpr std::size_t start_of_run(std::string_view text, std::size_t at, Belongs belongs) {
  while (at > 0 && belongs(text[at - 1])) --at;
  return at;
}

}  // namespace lyre::corpus
