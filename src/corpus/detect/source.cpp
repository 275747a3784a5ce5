#include "corpus/detect/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "corpus/cells/cell_file.hpp"
#include "corpus/detect/columns.hpp"
#include "corpus/detect/detect.hpp"
#include "corpus/detect/open_input.hpp"
#include "corpus/detect/other_formats.hpp"
#include "corpus/detect/table_shape.hpp"
#include "corpus/formats/vocabulary_file.hpp"
#include "corpus/in_memory.hpp"
#include "corpus/text/make_preparation.hpp"

namespace lyre::corpus {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_source(const Source& source, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", source.name, cause));
}

bool is_companion(const InputFile& file, const CorpusOptions& options) {
  return file.path == options.vocabulary || named_as_vocabulary(file.path) ||
         bare_name(file.path).ends_with("barcodes.tsv");
}

/// The first file that could be the corpus's own, and not its vocabulary.
const InputFile& first_of_corpus(const Source& source) {
  const auto found = std::ranges::find_if(
      source.files, [&](const InputFile& f) { return !is_companion(f, source.options); });
  return found == source.files.end() ? source.files.front() : *found;
}

Guess guess_format(const Source& source, const fs::path& path, std::string_view head, bool is_collection) {
  const CorpusOptions& options = source.options;
  if (!options.as_release_1) refuse_other_format(head, ending_of(path), is_collection);
  const Guess guess = detect_format(path, head, options, is_collection);
  // The other files may be laid out on many lines.
  const bool are_json = is_collection && !options.as_release_1 && bare_name(path).ends_with(".json");
  return are_json && guess.format == "jsonl" && count_lines(head) == 1 ? Guess{"json"} : guess;
}

/// A sheet holds text or counts, whatever the file's name.
Guess guess_sheet(Source& source, std::string_view head) {
  const std::string stated = std::exchange(source.options.format, "xlsx");
  if (stated != "auto") return {stated == "dtm" ? "dtm" : "xlsx"};
  const Guess guess = detect_format("sheet.csv", head, source.options, false);
  return guess.format == "dtm" ? guess : Guess{"xlsx"};
}

void choose_format(Source& source, const fs::path& path, std::string_view head, bool is_collection,
                   bool is_workbook) {
  const std::string stated = source.options.format;
  Guess guess = is_workbook ? guess_sheet(source, head) : Guess{stated};
  if (stated == "auto") {
    if (!is_workbook) guess = guess_format(source, path, head, is_collection);
    source.notes.push_back(fmt::format("Format: {}{}{}", guess.format,
                                       guess.other_reading.empty() ? "" : "; ", guess.other_reading));
    for (const InputFile& file : source.files) {
      if (is_companion(file, source.options) || format_by_name(file.path) == format_by_name(path)) continue;
      refuse_source(source, fmt::format("{} and {} seem to have different formats; choose files with a glob, "
                                        "or set corpus.format",
                                        path.filename().string(), file.name));
    }
  }
  source.format = &format_named(guess.format);
  if (guess.format == "dtm") {
    const std::optional<TableHeader> header = find_table_header(head, source.options);
    if (header && rows_are_words(*header, source.options)) source.format = &transposed_dtm_format();
  }
  source.words = source.format->words;
  if (source.format->layout == Layout::kSaved) {
    throw InputError(path.string() + ":1: this is not a file that lyre import wrote; see corpus.format");
  }
}

void choose_first_id(Source& source, std::string_view head, const Preparation* replayed) {
  source.first_id = source.options.first_id.value_or(source.format->first_id);
  if (source.format->matrix() && source.first_id != 1) {
    refuse_source(source, fmt::format("corpus.first_id is 0, but ids start at 1 in the {} format",
                                      source.format->name));
  }
  if (source.options.first_id || source.format->name != "libsvm") return;
  if (has_id_zero(head) || (replayed != nullptr && replayed->libsvm_from_zero)) source.first_id = 0;
  source.notes.push_back(fmt::format("Word ids start at {} (corpus.first_id)", source.first_id));
}

/// The sizes in a matrix's header of which one is its vocabulary's. gensim pads a header that may have
/// neither.
std::vector<std::uint64_t> declared_sizes(const Source& source, std::string_view head) {
  std::vector<std::uint64_t> sizes;
  while (source.format->matrix() && !head.empty() && sizes.size() < 2) {
    std::string_view line = take_line(head);
    if (line.starts_with('%')) continue;
    if (line.find("     ") != std::string_view::npos) return {};
    for (std::string_view field; sizes.size() < 2 && !(field = take_field(line)).empty();)
      sizes.push_back(whole_number(field).value_or(0));
  }
  if (source.format->name == "uci" && !sizes.empty()) sizes.erase(sizes.begin());
  return sizes;
}

/// Takes the vocabulary and its like out of a folder's files, and reads them.
void find_vocabulary(Source& source, std::string_view head, bool is_collection) {
  const CorpusOptions& options = source.options;
  const std::vector<std::uint64_t> sizes = declared_sizes(source, head);
  const auto read = [&](const fs::path& file) {
    return read_vocabulary(file, options, source.first_id, sizes);
  };
  std::vector<fs::path> listed;
  if (is_collection) {
    for (const InputFile& file : source.files) {
      if (named_as_vocabulary(file.path)) listed.push_back(file.path);
    }
    std::erase_if(source.files, [&](const InputFile& file) { return is_companion(file, options); });
    if (source.files.empty()) refuse_source(source, "there is a vocabulary here, but no corpus");
  }
  fs::path path = options.vocabulary;
  if (path.empty()) {
    path = vocabulary_among(source.files[0].path, source.members);
    for (const InputFile& file : source.files) {
      const fs::path own = vocabulary_among(file.path, source.members);
      if (own.empty() || own == path || (!path.empty() && read(own) == read(path))) {
        continue;
      }
      refuse_source(source,
                    fmt::format("{} has a vocabulary of its own, but all files must share one", file.name));
    }
    if (path.empty() && listed.size() > 1)
      refuse_source(source, "there are several vocabularies; set corpus.vocabulary");
    if (path.empty() && listed.size() == 1) path = listed[0];
    if (!path.empty())
      source.notes.push_back(fmt::format("Vocabulary: {}, found by its name", path.string()));
  }
  if (!path.empty() && path != "none") {
    source.vocabulary = read(path);
    source.vocabulary_path = path;
  } else if (source.format->name == "harp") {
    source.words = WordsAs::kSpellings;
  }
  if (const fs::path barcodes = barcodes_among(source.files[0].path, source.members);
      !barcodes.empty() && source.files.size() == 1 && source.format->name == "mm") {
    source.document_names = read(barcodes);
  }
}

void choose_metadata(Source& source) {
  const std::vector<std::string>& names = source.metadata_names = source.options.metadata_columns;
  const Layout layout = source.format->layout;
  if (names.empty() || layout == Layout::kTable) return;
  const bool has_label = layout == Layout::kLabelledLines || layout == Layout::kFiles;
  if (has_label && names.size() == 1 && column_key(names[0]) == "label") return;
  refuse_source(source,
                fmt::format("corpus.metadata_columns is set, but the {} format has {}", source.format->name,
                            has_label ? "only the column 'label'" : "no columns"));
}

void choose_preparation(Source& source) {
  const CorpusOptions& options = source.options;
  const bool is_text = source.words == WordsAs::kText;
  if (!is_text && (options.find_phrases || !options.phrases.empty())) {
    refuse_source(
        source, fmt::format("phrases need text, but the {} format is already counted", source.format->name));
  }
  if (const std::string_view key = key_that_needs_text(options); !is_text && !key.empty()) {
    refuse_source(
        source, fmt::format("{} needs text, but the {} format is already counted", key, source.format->name));
  }
  if (source.words != WordsAs::kIds && !options.vocabulary.empty() && options.vocabulary != "none") {
    refuse_source(
        source,
        fmt::format("corpus.vocabulary is for formats of ids, but this is read as {}; see corpus.format",
                    source.format->name));
  }
  source.preparation = make_preparation(options, is_text, source.notes);
  source.preparation.libsvm_from_zero = source.format->name == "libsvm" && source.first_id == 0;
  source.finds_phrases = options.find_phrases;
}

void settle_preparation(Source& source, const Preparation* replayed) {
  if (replayed != nullptr) {
    source.preparation = *replayed;
  } else {
    choose_preparation(source);
  }
  source.preparation.from_text = source.words == WordsAs::kText;
}

void open_in_memory(Source& source, const Preparation* replayed) {
  const DocumentsInMemory& documents = *source.options.in_memory;
  source.name = "the documents";
  source.files.resize(1);  // Readers keep their accounts by file.
  source.format = &format_in_memory(documents);
  source.words = source.format->words;
  if (source.words == WordsAs::kIds) source.vocabulary = documents.strings();
  source.metadata_names = source.options.metadata_columns;
  settle_preparation(source, replayed);
  if (replayed == nullptr) source.preparation.text_columns = source.options.text_column;
}

void open_saved(Source& source, std::unique_ptr<ByteSource> bytes, const Preparation* replayed) {
  if (source.files.size() > 1) refuse_source(source, "an imported corpus must be read alone");
  source.format = &format_named("lyre");
  source.saved = std::make_unique<SavedCorpus>(std::move(bytes));
  source.vocabulary = std::move(source.saved->vocabulary);
  const StringTable& names = source.saved->metadata_names;
  for (std::size_t column = 0; column < names.size(); ++column)
    source.metadata_names.emplace_back(names[column]);
  source.preparation = replayed != nullptr ? *replayed : source.saved->preparation;
  source.preparation.from_text = source.saved->preparation.from_text;
  source.notes.emplace_back("Format: lyre, as it was prepared when imported");
  if (replayed == nullptr && source.options.binarize) source.preparation.binarize = true;
  if (replayed != nullptr || !source.options.stopwords) return;
  // More stop words can still be taken out.
  CorpusOptions lists{
      .path = {}, .as_release_1 = source.options.as_release_1, .stopwords = source.options.stopwords};
  std::vector<std::string>& stopwords = source.preparation.stopwords;
  for (std::string& word : make_preparation(lists, false, source.notes).stopwords)
    stopwords.push_back(std::move(word));
  sort_distinct(stopwords);
}

/// Takes what the first file's header says of the whole.
void learn_from_header(Source& source, std::string_view head, bool replaying) {
  Parser parser = source.format->open(head, source);
  source.notes.insert(source.notes.end(), parser.notes.begin(), parser.notes.end());
  if (parser.words) source.vocabulary = std::move(parser.words);
  if (parser.document_names) source.document_names = std::move(parser.document_names);
  source.text_columns = parser.text_columns;
  if (!replaying && !source.options.as_release_1) source.preparation.text_columns = parser.text_columns;
  if (!parser.text_columns.empty() && source.files.size() > 1)
    source.options.text_column = parser.text_columns;
}

void open_text(Source& source, std::unique_ptr<ByteSource> bytes, bool is_collection,
               const Preparation* replayed) {
  const fs::path path = bytes->path();
  CorpusOptions& options = source.options;
  if (replayed != nullptr && !replayed->text_columns.empty())
    options.run_text_columns = replayed->text_columns;
  OpenedInput input = open_input(std::move(bytes), options);
  const Block head = head_of(*input.text, options);
  try {
    choose_format(source, path, head.text, is_collection, input.is_workbook);
    if (!input.note.empty()) source.notes.push_back(input.note);
    if (source.format->name != "dtm") {
      choose_first_id(source, head.text, replayed);
      if (source.words == WordsAs::kIds) find_vocabulary(source, head.text, is_collection);
    }
    for (const InputFile& file : source.files) source.bytes += file.bytes;
    choose_metadata(source);
    settle_preparation(source, replayed);
    if (source.format->open != nullptr) learn_from_header(source, head.text, replayed != nullptr);
  } catch (const ParseError& error) {
    if (input.note.empty()) throw head.error(error);
    throw InputError(fmt::format("{}\n  {}", head.error(error).what(), input.note));
  }
  if (source.files[0].path == path) source.opened = std::move(input.text);
}

}  // namespace

Source open_source(const CorpusOptions& options, int ranks, const Preparation* replayed) {
  Source source;
  source.options = options;
  if (options.in_memory) {
    open_in_memory(source, replayed);
    return source;
  }
  source.name = options.path == "-" ? "standard input" : options.path.string();
  FileList list = list_files(options.path);
  if (list.is_pipe && ranks > 1) {
    refuse_source(source, "a pipe can be read by one rank only; save it to a file, or use lyre import first");
  }
  look_into_archives(list);
  source.files = std::move(list.files);
  source.members = std::move(list.members);

  auto bytes = std::make_unique<ByteSource>(first_of_corpus(source).path);
  if (bytes->begins_with(SavedCorpus::kMagic)) {
    open_saved(source, std::move(bytes), replayed);
  } else if (is_cell_file(source, *bytes)) {
    open_cell_file(source, *bytes, replayed != nullptr);
    settle_preparation(source, replayed);
  } else {
    open_text(source, std::move(bytes), list.is_collection, replayed);
  }
  if (list.is_collection && (source.files.size() > 1 || list.hidden != 0)) {
    source.notes.push_back(
        fmt::format("Read {}{}", counted(source.files.size(), "file"),
                    list.hidden == 0 ? "" : ", and passed over " + counted(list.hidden, "hidden one")));
  }
  if (list.from_training != 0) source.notes.emplace_back("Passed over the runs of Lyre among these files");
  return source;
}

}  // namespace lyre::corpus
