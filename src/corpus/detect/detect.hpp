#pragma once

#include <filesystem>
#include <string_view>

#include "corpus/options.hpp"

namespace lyre::corpus {

struct Guess {
  std::string_view format;
  std::string_view other_reading{};  ///< Such as "if ..., set corpus.format=...".
};

/// The format that a file's name alone shows, or nothing.
std::string_view format_by_name(const std::filesystem::path& path);

/// Most lines decide, not all, so that a faulty line is refused by its own format's parser.
Guess detect_format(const std::filesystem::path& path, std::string_view head, const CorpusOptions& options,
                    bool is_collection);

/// Whether a line of id:count pairs has the id 0.
bool has_id_zero(std::string_view head);

}  // namespace lyre::corpus
