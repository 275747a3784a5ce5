#include "corpus/options.hpp"

#include "corpus/detect/detect.hpp"
#include "corpus/formats/vocabulary_file.hpp"
#include "corpus/io/input_files.hpp"

namespace lyre {

CorpusOptions options_for_other_file(const CorpusOptions& first, const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const auto ending = [](const fs::path& file) { return fs::path(corpus::bare_name(file)).extension(); };
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  const bool same_kind =
      path != "-" && ending(path) == ending(first.path) && is_folder == fs::is_directory(first.path, ignored);
  const std::string_view named_format = corpus::format_by_name(path);

  CorpusOptions options = same_kind ? first : CorpusOptions();
  options.path = path;
  options.in_memory = nullptr;
  options.metadata_columns.clear();
  options.chunk_words.reset();  // A new document has one row.
  options.as_release_1 = first.as_release_1;
  if (!first.as_release_1) options.run_text_columns = first.text_column;
  // These show in a file's name or first lines, where a note of the first corpus could only mislead.
  if (first.format == "uci" || first.format == "mm" || first.format == "lyre" ||
      named_format != corpus::format_by_name(first.path)) {
    options.format = "auto";
  }
  if (named_format == "csv" || named_format == "jsonl") {
    options.text_column = first.text_column;
    options.id_column = first.id_column;
  }

  options.vocabulary.clear();
  if (first.vocabulary == "none") {
    options.vocabulary = first.vocabulary;
  } else if (!is_folder && !first.path.empty() && corpus::vocabulary_beside(path).empty()) {
    const fs::path words =
        first.vocabulary.empty() ? corpus::vocabulary_beside(first.path) : first.vocabulary;
    if (fs::exists(words, ignored)) options.vocabulary = words;
  }
  return options;
}

}  // namespace lyre
