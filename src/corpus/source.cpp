#include "corpus/source.hpp"

#include <fmt/format.h>

#include "corpus/vocabulary_file.hpp"

namespace lyre::corpus {

Source open_source(const CorpusOptions& options, int ranks) {
  Source source;
  source.options = options;
  const std::filesystem::path& path = options.path;
  std::error_code error;
  const bool regular = std::filesystem::is_regular_file(path, error);
  if (ranks > 1 && (path == "-" || std::filesystem::is_other(path, error))) {
    throw InputError(path.string() + ": a pipe can be read by one rank only");
  }
  source.opened = std::make_unique<TextInput>(path, "");
  source.files = {{path, regular ? std::filesystem::file_size(path) : 0}};
  source.format = &format_named(options.format == "auto" ? "uci" : options.format);

  source.vocabulary_path = options.vocabulary;
  if (options.vocabulary.empty()) {
    source.vocabulary_path = vocabulary_beside(path);
    if (!source.vocabulary_path.empty()) {
      source.notes.push_back(
          fmt::format("Vocabulary: {}, found by its name", source.vocabulary_path.string()));
    }
  }
  if (!source.vocabulary_path.empty() && source.vocabulary_path != "none") {
    source.vocabulary = read_vocabulary(source.vocabulary_path, "", source.format->first_id);
  }
  return source;
}

}  // namespace lyre::corpus
