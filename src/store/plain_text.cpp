#include "store/plain_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace lyre {
namespace {

constexpr std::string_view kNamed = "\\\t\n\r";
constexpr std::string_view kNames = "\\tnr";

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 1;
};

/// Decodes UTF-8 as far as three bytes, which covers every blank and control. The rest passes byte by byte.
Character first_character(std::string_view text) {
  constexpr std::uint32_t kOrdinary = 0xfffd;
  const auto byte = [text](std::size_t index) -> std::uint32_t {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
  };
  const auto continues = [&](std::size_t index) { return (byte(index) & 0xc0U) == 0x80; };
  if (byte(0) < 0x80) return {.code = byte(0)};
  if ((byte(0) & 0xe0U) == 0xc0 && continues(1)) {
    return {.code = (byte(0) & 0x1fU) << 6U | (byte(1) & 0x3fU), .bytes = 2};
  }
  if ((byte(0) & 0xf0U) == 0xe0 && continues(1) && continues(2)) {
    return {.code = (byte(0) & 0x0fU) << 12U | (byte(1) & 0x3fU) << 6U | (byte(2) & 0x3fU), .bytes = 3};
  }
  return {.code = kOrdinary};
}

/// With the line and paragraph separators.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x2028 || code == 0x2029;
}

bool is_space(std::uint32_t code) {
  return code == ' ' || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
         code == 0x202f || code == 0x205f || code == 0x3000;
}

bool needs_apostrophe(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\"'").find(text[first]) != std::string_view::npos;
}

/// Appends the character whose escape, less its backslash, starts `text`, and returns the bytes of that.
std::size_t append_unescaped(std::string& cell, std::string_view text) {
  if (const std::size_t named = kNames.find(text.substr(0, 1));
      !text.empty() && named != std::string_view::npos) {
    cell += kNamed[named];
    return 1;
  }
  constexpr std::size_t kCodedBytes = 5;
  std::uint16_t code = 0;
  if (text.size() < kCodedBytes || text[0] != 'u' ||
      std::from_chars(&text[1], text.begin() + kCodedBytes, code, 16).ptr != text.begin() + kCodedBytes) {
    cell += '\\';
    return 0;
  }
  const unsigned following = code < 0x80 ? 0 : (code < 0x800 ? 1 : 2);
  const unsigned lead = following == 0 ? 0 : (following == 1 ? 0xc0 : 0xe0);
  cell += static_cast<char>(lead | code >> (6 * following));
  for (unsigned left = following; left-- > 0;)
    cell += static_cast<char>(0x80U | (code >> (6 * left) & 0x3fU));
  return kCodedBytes;
}

}  // namespace

void append_cell(std::string& row, std::string_view text) {
  if (needs_apostrophe(text)) row += '\'';
  while (!text.empty()) {
    const Character next = first_character(text);
    if (const std::size_t named = kNamed.find(text.front()); named != std::string_view::npos) {
      row += '\\';
      row += kNames[named];
    } else if (is_control(next.code)) {
      row += fmt::format("\\u{:04x}", next.code);
    } else {
      row += text.substr(0, next.bytes);
    }
    text.remove_prefix(next.bytes);
  }
}

std::vector<std::string> read_cells(std::string_view row) {
  std::vector<std::string> cells(1);
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (row[at] == '\t') {
      cells.emplace_back();
    } else if (row[at] == '\\') {
      at += append_unescaped(cells.back(), row.substr(at + 1));
    } else if (row[at] != '\'' || (at > 0 && row[at - 1] != '\t')) {
      cells.back() += row[at];
    }
  }
  return cells;
}

void append_word(std::string& list, std::string_view word) {
  if (word.empty()) list += '_';
  while (!word.empty()) {
    const Character next = first_character(word);
    list += is_control(next.code) || is_space(next.code) ? "_" : word.substr(0, next.bytes);
    word.remove_prefix(next.bytes);
  }
}

}  // namespace lyre
