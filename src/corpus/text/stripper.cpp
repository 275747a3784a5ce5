#include "corpus/text/stripper.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "corpus/io/scan.hpp"
#include "corpus/text/ascii.hpp"
#include "corpus/text/entities.hpp"

namespace lyre::corpus {
namespace {

using Cut = Stripper::Cut;

constexpr std::string_view kEllipsis = "\u2026";

bool is_among(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}
bool is_in_host(char c) { return is_alphanumeric(c) || c == '-'; }

/// Finds the next byte that something to strip has, sixteen at a time.
std::size_t next_telltale(std::string_view text, std::size_t at) {
  using Block = char __attribute__((vector_size(16)));
  const auto is_telltale = [](auto c) {
    return (c == '.') | (c == ':') | (c == '@') | (c == '<') | (c == '[') | (c == kEllipsis.back());
  };
  for (Block block{}; at + sizeof block <= text.size(); at += sizeof block) {
    std::memcpy(&block, &text[at], sizeof block);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(is_telltale(block));
    static_assert(std::endian::native == std::endian::little);
    if (low != 0) return at + (std::countr_zero(low) / 8);
    if (high != 0) return at + 8 + (std::countr_zero(high) / 8);
  }
  return end_of_run(text, at, [&](char c) { return !is_telltale(c); });
}

/// A path may have accents or Cyrillic. Scripts of three bytes a character often follow with no blank.
std::size_t end_of_url(std::string_view text, std::size_t at) {
  return end_of_run(text, at, [](unsigned char c) {
    return c > ' ' && c != 0xc2 && c < 0xe0 && c != '<' && c != '>' && c != '"' && c != ')' && c != ']';
  });
}

/// Past the labels that follow, each with its point.
std::size_t end_of_host(std::string_view text, std::size_t at) {
  while (byte_at(text, at) == '.' && is_alphanumeric(byte_at(text, at + 1))) {
    at = end_of_run(text, at + 1, is_in_host);
  }
  return at;
}

Cut url_with_scheme(std::string_view text, std::size_t colon) {
  if (byte_at(text, colon + 1) != '/') return {};
  const std::size_t start = start_of_run(text, colon, is_ascii_letter);
  const std::string scheme = ascii_lowercase(text.substr(start, colon - start));
  // These may stick to the word before, or be cut short.
  for (const std::string_view web : {"http", "https"}) {
    if (scheme.ends_with(web)) return {colon - web.size(), end_of_url(text, colon)};
  }
  return !scheme.empty() && byte_at(text, colon + 2) == '/' ? Cut{start, end_of_url(text, colon)} : Cut{};
}

/// A post that was too long ends in the first letters of its link.
Cut url_cut_short(std::string_view text, std::size_t last) {
  if (!text.substr(0, last + 1).ends_with(kEllipsis)) return {};
  const std::size_t end = last + 1 - kEllipsis.size();
  const std::size_t start = start_of_run(text, end, [](char c) { return is_ascii_letter(c) || c == ':'; });
  return is_among(text.substr(start, end - start), {"ht", "htt", "http", "http:", "https", "https:"})
             ? Cut{start, last + 1}
             : Cut{};
}

Cut url_without_scheme(std::string_view text, std::size_t point) {
  const std::size_t end = end_of_host(text, point);
  if (end == point) return {};
  const std::size_t start = start_of_run(text, point, is_in_host);
  if (start == point) return {};
  if (byte_at(text, start - 1) == '@' || byte_at(text, end) == '@') return {end, end};
  const std::string_view host = text.substr(start, end - start);
  // Not any ending, or "node.js/react" would go.
  const bool has_path =
      byte_at(text, end) == '/' &&
      is_among(host.substr(host.rfind('.') + 1),
               {"com",  "org",    "net",  "edu",    "gov", "info", "app", "blog", "dev", "int", "link",
                "news", "online", "site", "social", "xyz", "ai",   "am",  "at",   "au",  "be",  "br",
                "ca",   "ch",     "cn",   "co",     "de",  "es",   "eu",  "fm",   "fr",  "gd",  "gg",
                "gl",   "in",     "io",   "it",     "jp",  "kr",   "ly",  "me",   "nl",  "pl",  "ru",
                "se",   "st",     "to",   "tt",     "tv",  "uk",   "us",  "ws"});
  if (has_path || ascii_lowercase(host.substr(0, 4)) == "www.") return {start, end_of_url(text, end)};
  // A bare host, such as amazon.com, is a name with an ending.
  for (std::size_t at = point, next = 0; at < end; at = next) {
    next = end_of_run(text, at + 1, is_in_host);
    const std::string_view label = text.substr(at + 1, next - at - 1);
    const bool has_country = end - next == 3;
    if ((is_among(label, {"com", "org", "net", "edu", "gov"}) && (next == end || has_country)) ||
        (is_among(label, {"co", "ac"}) && has_country)) {
      return {at, end};
    }
  }
  return {end, end};
}

Cut email_around(std::string_view text, std::size_t at) {
  const std::size_t start = start_of_run(
      text, at, [](char c) { return is_in_host(c) || c == '.' || c == '_' || c == '+' || c == '%'; });
  const std::size_t point = end_of_run(text, at + 1, is_in_host);
  const std::size_t end = end_of_host(text, point);
  if (start == at || point == at + 1 || end == point || !is_ascii_letter(text[end - 1])) return {};
  const bool is_link = text.substr(0, start).ends_with("mailto:");
  return {is_link ? start - std::strlen("mailto:") : start, end};
}

Cut mention_at(std::string_view text, std::size_t at) {
  if (is_alphanumeric(byte_at(text, at - 1))) return {};
  // Of the characters of three bytes, only ideographs and Hangul are in names: the rest hold punctuation.
  const std::size_t end = end_of_run(text, at + 1, [](unsigned char c) {
    return is_alphanumeric(static_cast<char>(c)) || c == '_' || (c >= 0x80 && c < 0xe0 && c != 0xc2) ||
           (c >= 0xe4 && c <= 0xed);
  });
  return end == at + 1 ? Cut{} : Cut{at, end};
}

/// The "RT" of "RT @name".
Cut retweet_mark(std::string_view text, std::size_t at) {
  return text.substr(0, at).ends_with("RT ") && !is_alphanumeric(byte_at(text, at - 4)) ? Cut{at - 3, at}
                                                                                        : Cut{};
}

/// BBCode.
Cut forum_tag_at(std::string_view text, std::size_t at) {
  const std::size_t start = at + (byte_at(text, at + 1) == '/' ? 2 : 1);
  const std::size_t after = end_of_run(text, start, is_ascii_letter);
  if (!is_among(ascii_lowercase(text.substr(start, after - start)),
                {"b", "i", "u", "url", "img", "quote", "code", "size", "color", "font", "list", "spoiler"})) {
    return {};
  }
  const std::size_t end = byte_at(text, after) == '=' ? text.find_first_of("[]\n", after) : after;
  return byte_at(text, end) == ']' ? Cut{at, end + 1} : Cut{};
}

}  // namespace

Stripper::Stripper(std::span<const std::string> kinds)
    : urls_(std::ranges::count(kinds, "urls") != 0),
      emails_(std::ranges::count(kinds, "emails") != 0),
      markup_(std::ranges::count(kinds, "markup") != 0),
      mentions_(std::ranges::count(kinds, "mentions") != 0) {}

Cut Stripper::tag_at(std::string_view text, std::size_t at) {
  const auto through = [&](std::string_view closer) {
    const std::size_t found = has_open_element_ ? std::string_view::npos : text.find(closer, at);
    has_open_element_ = found == std::string_view::npos;
    return has_open_element_ ? Cut{} : Cut{at, found + closer.size()};
  };
  if (text.substr(at).starts_with("<!--")) return through("-->");
  if (text.substr(at).starts_with("<![CDATA[")) return {at, at + std::strlen("<![CDATA[")};

  const char mark = byte_at(text, at + 1);
  const bool declares = mark == '!' || mark == '?';
  const std::size_t start = at + (declares || mark == '/' ? 2 : 1);
  if (!is_ascii_letter(byte_at(text, start))) return {};
  const auto is_in_name = [](char c) { return is_in_host(c) || c == ':' || c == '_'; };
  const std::size_t after = end_of_run(text, start, is_in_name);
  const std::size_t end = end_of_run(text, after, [](char c) { return c != '<' && c != '>'; });
  if (byte_at(text, end) != '>') return {};

  // "x<y and y>z" is no tag: the first or second attribute has a value, unless there is only one.
  std::size_t next = after;
  for (int attribute = 0; attribute < 2 && !declares && is_blank(text[next]); ++attribute) {
    next = end_of_run(text, end_of_run(text, next, is_blank), is_in_name);
    if (attribute == 1 && is_in_name(text[next - 1]) && text[next] != '=') return {};
  }
  const bool ends = next == end || (next + 1 == end && text[next] == '/');
  if (!declares && !ends && (next == after || text[next] != '=')) return {};

  const std::string_view spelled = text.substr(start, after - start);
  const std::string name = ascii_lowercase(spelled);
  if (mark != '/' && text[end - 1] != '/' && is_among(name, {"script", "style"})) {
    if (const Cut element = through("</" + std::string(spelled) + ">"); element.end != 0) return element;
  }
  return {at, end + 1, is_among(name, {"b", "i", "u", "em", "strong", "mark", "sub", "wbr"})};
}

Cut Stripper::cut_around(std::string_view text, std::size_t at) {
  switch (text[at]) {
    case '.':
      return urls_ ? url_without_scheme(text, at) : Cut{};
    case ':':
      return urls_ ? url_with_scheme(text, at) : Cut{};
    case '<':
      return markup_ ? tag_at(text, at) : Cut{};
    case '[':
      return markup_ ? forum_tag_at(text, at) : Cut{};
    case '@':
      if (const Cut mark = markup_ ? retweet_mark(text, at) : Cut{}; mark.end != 0) return mark;
      if (const Cut email = emails_ ? email_around(text, at) : Cut{}; email.end != 0) return email;
      return mentions_ ? mention_at(text, at) : Cut{};
    default:
      return urls_ ? url_cut_short(text, at) : Cut{};
  }
}

std::string_view Stripper::strip(std::string_view text) {
  if (!urls_ && !emails_ && !markup_ && !mentions_) return text;
  if (markup_ && text.find('&') != std::string_view::npos) text = decoded_ = without_entities(text);
  has_open_element_ = false;
  stripped_.clear();
  for (std::size_t at = 0; (at = next_telltale(text, at)) < text.size();) {
    const Cut cut = cut_around(text, at);
    if (cut.begin == cut.end) {
      at = std::max(at + 1, cut.end);
      continue;
    }
    stripped_.append(text.substr(0, cut.begin)).append(cut.is_inside_word ? "" : " ");
    text.remove_prefix(cut.end);
    at = 0;
  }
  return stripped_.empty() ? text : stripped_.append(text);
}

}  // namespace lyre::corpus
