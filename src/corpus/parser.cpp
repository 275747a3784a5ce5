#include "corpus/parser.hpp"

#include <array>

#include "corpus/options.hpp"

namespace lyre {
namespace corpus {

std::span<const Format> all_formats() {
  static constexpr std::array kFormats{
      Format{"uci", WordsAs::kIds, open_uci, 1, true},
  };
  return kFormats;
}

const Format& format_named(std::string_view name) {
  for (const Format& format : all_formats()) {
    if (format.name == name) return format;
  }
  throw InputError(
      fmt::format("corpus.format must be one of {}, not {}", fmt::join(format_names(), ", "), shown(name)));
}

}  // namespace corpus

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names{"auto"};
  for (const corpus::Format& format : corpus::all_formats()) names.push_back(format.name);
  return names;
}

}  // namespace lyre
