#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "corpus/options.hpp"
#include "corpus/parser.hpp"
#include "corpus/text_input.hpp"

namespace lyre::corpus {

struct InputFile {
  std::filesystem::path path;
  std::uint64_t bytes = 0;
};

/// What is to be read and how. Every rank works out the same.
struct Source {
  CorpusOptions options;
  std::vector<InputFile> files;
  const Format* format = nullptr;
  std::optional<StringTable> vocabulary;
  std::filesystem::path vocabulary_path;
  std::vector<std::string> notes;
  /// The first file, which was opened to find the format. A pipe cannot be opened twice.
  std::unique_ptr<TextInput> opened;
};

Source open_source(const CorpusOptions& options, int ranks);

}  // namespace lyre::corpus
