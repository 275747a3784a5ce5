#include "corpus/text/entities.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "corpus/io/scan.hpp"
#include "corpus/text/ascii.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {
namespace {

using Entity = std::pair<std::string_view, char32_t>;

/// Browsers take these without their semicolon.
constexpr auto kLooseEntities =
    std::to_array<Entity>({{"amp", U'&'}, {"lt", U'<'}, {"gt", U'>'}, {"quot", U'"'}, {"nbsp", U' '}});

constexpr auto kEntitiesInWords = std::to_array<Entity>(
    {{"apos", U'\''},  {"rsquo", U'\''}, {"shy", 0xad},    {"zwnj", 0x200c}, {"zwj", 0x200d},
     {"szlig", U'ß'},  {"aelig", U'æ'},  {"AElig", U'Æ'},  {"oelig", U'œ'},  {"OElig", U'Œ'},
     {"oslash", U'ø'}, {"Oslash", U'Ø'}, {"eth", U'ð'},    {"ETH", U'Ð'},    {"thorn", U'þ'},
     {"THORN", U'Þ'},  {"lstrok", U'ł'}, {"Lstrok", U'Ł'}, {"micro", U'µ'},  {"middot", U'·'}});

/// "eacute" is an e and this combining accent.
constexpr auto kAccentEntities = std::to_array<Entity>({{"grave", 0x300},
                                                        {"acute", 0x301},
                                                        {"circ", 0x302},
                                                        {"tilde", 0x303},
                                                        {"macr", 0x304},
                                                        {"breve", 0x306},
                                                        {"dot", 0x307},
                                                        {"uml", 0x308},
                                                        {"ring", 0x30a},
                                                        {"dblac", 0x30b},
                                                        {"caron", 0x30c},
                                                        {"cedil", 0x327},
                                                        {"ogon", 0x328}});

/// In Unicode's order.
constexpr auto kGreekEntities = std::to_array<std::string_view>(
    {"alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
     "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "sigmaf",
     "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"});

template <std::size_t size>
std::optional<char32_t> entity_in(const std::array<Entity, size>& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Entity::first);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> numbered_entity(std::string_view digits) {
  const bool is_hex = digits.starts_with('x') || digits.starts_with('X');
  digits.remove_prefix(is_hex ? 1 : 0);
  std::uint32_t code = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 10);
  if (end != digits.end() || failure != std::errc()) return std::nullopt;
  if (code == 146) return "'";  // As Windows-1252 numbers it.
  return code < ' ' ? " " : as_utf8(code);
}

std::optional<std::string> named_entity(std::string_view name) {
  if (name.size() < 2) return std::nullopt;
  if (const auto code = entity_in(kEntitiesInWords, name)) return as_utf8(*code);
  if (const auto accent = entity_in(kAccentEntities, name.substr(1)); accent && name != "sdot") {
    return name[0] + as_utf8(*accent);
  }
  const bool is_small = name[0] >= 'a';
  if (const auto* greek = std::ranges::find(kGreekEntities, ascii_lowercase(name));
      greek != kGreekEntities.end()) {
    return as_utf8((is_small ? U'α' : U'Α') + (greek - kGreekEntities.begin()));
  }
  // What follows the & of "Black&White;" is no entity.
  return is_small ? std::optional<std::string>(" ") : std::nullopt;
}

/// Takes a reference off the front of `text`, which follows an &, and returns what it stands for.
std::string take_entity(std::string_view& text) {
  constexpr std::size_t kLongestName = 10;
  while (text.starts_with("amp;")) text.remove_prefix(4);
  const std::size_t start = text.starts_with('#') ? 1 : 0;
  std::size_t length = start;
  while (length < std::min(text.size(), kLongestName) && is_alphanumeric(text[length])) ++length;
  const std::string_view name = text.substr(start, length - start);
  const bool is_closed = text.substr(length).starts_with(';');

  std::optional<std::string> meaning;
  if (const auto loose = entity_in(kLooseEntities, ascii_lowercase(name)); loose && start == 0) {
    meaning = as_utf8(*loose);
  } else if (is_closed) {
    meaning = start == 0 ? named_entity(name) : numbered_entity(name);
  }
  if (meaning) text.remove_prefix(length + (is_closed ? 1 : 0));
  return meaning.value_or("&");
}

}  // namespace

std::string without_entities(std::string_view text) {
  std::string decoded;
  decoded.reserve(text.size());
  for (std::size_t at = 0; (at = text.find('&')) != std::string_view::npos;) {
    decoded += text.substr(0, at);
    text.remove_prefix(at + 1);
    decoded += take_entity(text);
  }
  decoded += text;
  return decoded;
}

}  // namespace lyre::corpus
