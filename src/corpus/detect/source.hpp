#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/formats/saved_corpus.hpp"
#include "corpus/io/input_files.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/options.hpp"

namespace lyre::corpus {

struct CellFile;

/// What is to be read and how. Every rank works out the same.
struct Source {
  CorpusOptions options;
  std::string name;  ///< For messages.
  std::vector<InputFile> files;
  std::set<std::filesystem::path> members;  ///< Of the archives that hold them.
  std::uint64_t bytes = 0;

  const Format* format = nullptr;
  WordsAs words = WordsAs::kIds;  ///< The format's, but Harp's ids are spellings if it has no vocabulary.
  std::uint32_t first_id = 0;
  std::optional<StringTable> vocabulary;
  std::filesystem::path vocabulary_path;
  std::optional<StringTable> document_names;  ///< From a file of their own.
  std::vector<std::string> text_columns;
  std::vector<std::string> metadata_names;
  Preparation preparation;
  bool finds_phrases = false;
  std::vector<std::string> notes;

  // The first file, which was opened to find the format: a pipe cannot be opened twice.
  std::unique_ptr<TextInput> opened;
  std::unique_ptr<SavedCorpus> saved;
  std::shared_ptr<CellFile> cells;
};

/// With a `replayed` preparation, the options that would make another are ignored.
Source open_source(const CorpusOptions& options, int ranks, const Preparation* replayed);

}  // namespace lyre::corpus
