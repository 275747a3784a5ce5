#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lyre {

/// The `corpus` section of the config. An empty optional or name is `auto`.
struct CorpusOptions {
  std::filesystem::path path;  ///< A file, a folder, a glob, or "-" for standard input.
  std::string format = "auto";
  /// Empty: look beside the corpus. If it is not there, or this is "none", a word's id is its name.
  std::filesystem::path vocabulary{};
};

/// What `format` may be.
std::vector<std::string_view> format_names();

}  // namespace lyre
