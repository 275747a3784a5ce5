// Any input must give a sound corpus or an InputError, and the same records on one rank as on three.
#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "corpus/corpus.hpp"
#include "corpus/formats/vocabulary_file.hpp"
#include "corpus/io/deflate_blocks.hpp"
#include "corpus/shard/raw_shard.hpp"
#include "corpus/shard/wire.hpp"

namespace lyre::corpus {
namespace {

/// Valid input may claim billions of tokens, which would only test this machine's memory.
constexpr std::uint64_t kMostToExpand = 100'000;

std::string fuzzed_format;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fputs(what, stderr);
  std::abort();
}

std::filesystem::path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
         "no file");
  return "/proc/self/fd/" + std::to_string(file);
}

/// The input as the one chunk of an imported corpus, with checksums that let it through.
std::string as_saved_corpus(std::string_view input) {
  StringTable vocabulary;
  for (const char* word : {"a", "b", "c"}) vocabulary.push_back(word);
  Bytes header;
  put(header, std::array<std::uint64_t, 1>{1});
  put(header, std::string());
  put(header, StringTable());
  put(header, vocabulary);

  std::string file(SavedCorpus::kMagic);
  const auto add_number = [&](std::uint64_t number) {
    file.append(reinterpret_cast<const char*>(&number), 8);
  };
  add_number(1);
  unsigned frame = 0;
  for (const std::string_view payload :
       {std::string_view(reinterpret_cast<const char*>(header.data()), header.size()), input}) {
    add_number(payload.size());
    add_number(crc32_z(frame++, reinterpret_cast<const Bytef*>(payload.data()), payload.size()));
    file += payload;
  }
  return file;
}

/// The input's lines as the parts of a workbook.
std::string as_workbook(std::string_view input) {
  std::string file(input.size() + 4096, '\0');
  std::size_t used = 0;
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_zip_set_compression_store(zip);
  archive_write_open_memory(zip, file.data(), file.size(), &used);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  for (const char* part : {"xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/a", "xl/b", "xl/c"}) {
    const std::string_view line = take_line(input);
    archive_entry_set_pathname(entry, part);
    archive_entry_set_size(entry, std::ssize(line));
    archive_write_header(zip, entry);
    archive_write_data(zip, line.data(), line.size());
  }
  archive_entry_free(entry);
  expect(archive_write_free(zip) == ARCHIVE_OK, "no workbook");
  return file.substr(0, used);
}

std::string as_stored(std::string_view input) {
  if (fuzzed_format == "lyre") return as_saved_corpus(input);
  return fuzzed_format == "xlsx" ? as_workbook(input) : std::string(input);
}

/// Gzip data must give the same text in two parts as in one.
void inflate_in_parts(std::string_view input) {
  const std::optional<std::uint64_t> first = first_block_in(input);
  const std::uint64_t end = 8 * input.size();
  const std::optional<std::uint64_t> found = likely_block_in(input.substr(input.size() / 4));
  if (!first || !found) return;
  const std::uint64_t middle = (8 * (input.size() / 4)) + *found;
  const std::optional<Inflated> whole = inflate_blocks(input, *first, end, {}, true);
  const std::optional<Inflated> before = inflate_blocks(input, *first, middle, {}, true);
  if (!whole || !before) return;
  const std::optional<Inflated> after = inflate_blocks(input, middle, end, before->text, true);
  expect(after && before->text + after->text == whole->text, "the parts differ");
}

/// Records cannot be counted for a matrix, whose runs of entries are cut where a share ends.
std::array<std::uint64_t, 2> tokens_and_records(const CorpusOptions& options, int ranks) {
  std::array<std::uint64_t, 2> totals{};
  for (int rank = 0; rank < ranks; ++rank) {
    Source source = open_source(options, ranks, nullptr);
    for (const Batch& batch : Reader(source, rank, ranks, 1).read()) {
      totals[0] += tokens_in(batch.codes);
      totals[1] += source.format->matrix() ? 0 : batch.records();
    }
  }
  return totals;
}

/// The last byte but one chooses among these.
void choose_text_options(std::string_view input, unsigned choices, CorpusOptions& options) {
  constexpr std::array kLanguages{"fr", "en", "tr", "el", "ar", "de", "ru", "ja"};
  constexpr std::array kPatterns{"", "", R"([\p{L}\d+#-]+)", R"(\X?)"};
  const unsigned more = input.size() < 2 ? 0 : static_cast<unsigned char>(input[input.size() - 2]);
  options.stem = (choices & 2U) != 0;
  options.language = kLanguages.at(more & 7U);
  options.token_pattern = kPatterns.at((more >> 3U) & 3U);
  if ((more & 32U) != 0) options.strip.emplace(1, "mentions");
  // Making ready for every language takes far longer than reading the input.
  if (input.size() % 32 == 1) options.language.clear();
  if (input.size() % 32 == 1 || (more & 64U) != 0) options.stopwords.reset();
}

void read_as_corpus(std::string_view input) {
  const unsigned choices = input.empty() ? 0 : static_cast<unsigned char>(input.back());
  CorpusOptions options{.path = as_file(as_stored(input)), .format = fuzzed_format};
  if (fuzzed_format == "zip" || fuzzed_format == "tar") options.format = "auto";
  options.round_counts = (choices & 1U) != 0;
  options.pretokenized = (choices & 4U) != 0;
  options.lowercase = (choices & 16U) == 0;
  options.find_phrases = (choices & 32U) != 0 && fuzzed_format == "lines";
  options.phrase_min_count = 1;
  options.min_documents = (choices & 64U) != 0 ? 2 : 1;
  options.stopwords.emplace((choices & 128U) != 0 ? 1 : 0, "fr");
  options.language = "fr";
  if (fuzzed_format == "lines") choose_text_options(input, choices, options);

  Communicator alone = Communicator::alone();
  Source source = open_source(options, 1, nullptr);
  Reader reader(source, 0, 1, 1);
  const RawShard raw = read_everything(alone, source, reader);
  // The costly checks take turns.
  const std::size_t turn = input.size() % 4;
  if (turn == 0) {
    try {
      expect(tokens_and_records(options, 1) == tokens_and_records(options, 3),
             "three ranks read other records");
    } catch (const InputError& error) {
      expect(false, error.what());
    }
  }
  std::uint64_t tokens = 0;
  for (const Batch& batch : raw.batches) tokens += tokens_in(batch.codes);
  if (turn != 1 || std::max({tokens, raw.documents, raw.word_ids}) > kMostToExpand) return;

  const Corpus corpus = load_corpus(alone, options, 1);
  expect(corpus.shard.documents() == corpus.documents && corpus.document_ids.size() == corpus.documents,
         "documents");
  expect(word_frequencies(corpus.shard, corpus.vocabulary.size()) == corpus.frequencies, "frequencies");
  expect(preparation_from_json(to_json(corpus.preparation)) == corpus.preparation, "preparation");
  if (source.words != WordsAs::kText) return;
  const Corpus replayed = load_corpus_against(alone, options, corpus.vocabulary, corpus.preparation, 1);
  expect(replayed.fingerprint == corpus.fingerprint, "the replay differs");
}

}  // namespace
}  // namespace lyre::corpus

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  const std::string_view name = **argv;
  lyre::corpus::fuzzed_format = name.substr(name.rfind('_') + 1);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  try {
    if (lyre::corpus::fuzzed_format == "vocabulary") {
      lyre::corpus::read_vocabulary(lyre::corpus::as_file(input), {}, size % 2);
    } else if (lyre::corpus::fuzzed_format == "gzip") {
      lyre::corpus::inflate_in_parts(input);
    } else {
      lyre::corpus::read_as_corpus(input);
    }
  } catch (const lyre::InputError&) {
    return 0;
  }
  return 0;
}
