#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {

class ByteSource;
class CodePage;

inline constexpr std::size_t kBlockBytes = 256U << 10U;

/// A place in a file. After a seek, the lines that were passed are counted only if a message needs them.
struct Place {
  std::filesystem::path path;
  std::uint64_t bytes_passed = 0;
  std::uint64_t lines = 0;  ///< Since those bytes.

  /// "FILE:LINE: cause", for the line that follows `text_after`.
  [[nodiscard]] InputError error(std::string_view cause, std::string_view text_after = {}) const;
  /// For a record that begins here and passes kMaxRecordBytes.
  [[nodiscard]] InputError too_long(std::string_view advice = {}) const;
};

/// Whole records, ending in a line break. What need not be done in the file's order is left to load().
struct Block {
  std::string text;
  Place place;
  bool ends_file = false;  ///< Known only where records are cut.

  /// If set, the text is still in the file: the lines that begin from place.bytes_passed up to `lines_end`.
  std::shared_ptr<const ByteSource> file{};
  std::uint64_t lines_end = 0;
  /// If set, the text may not be UTF-8 yet.
  std::shared_ptr<CodePage> code_page{};

  /// Set by load(): the lines that were not UTF-8, and what they were read as.
  std::size_t recoded_lines = 0;
  std::string encoding{};

  /// Makes `text` ready, on any thread.
  void load();
  /// For an error that points into `text`.
  [[nodiscard]] InputError error(const ParseError& error) const;
};

}  // namespace lyre::corpus
