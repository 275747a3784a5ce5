#include "corpus/shard/raw_shard.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "corpus/limits.hpp"
#include "corpus/shard/binarize.hpp"
#include "corpus/shard/finish_text.hpp"
#include "corpus/shard/sharding.hpp"

namespace lyre::corpus {
namespace {

InputError header_error(const InputFile& file, const Declared::Size& size, const std::string& cause) {
  return Place{file.path, 0, size.line - 1}.error("the header declares " + cause);
}

void check_header(const InputFile& file, const Declared& declared, std::uint64_t entries,
                  bool has_vocabulary) {
  if (declared.entries.value != entries) {
    throw header_error(
        file, declared.entries,
        fmt::format("{}, but the file has {}{}", counted(declared.entries.value, "entry"),
                    counted(entries, "entry"), entries < declared.entries.value ? "; is it cut off?" : ""));
  }
  const auto check_plausible = [&](const Declared::Size& size, std::string_view noun) {
    if (size.value <= most_ids_for(entries)) return;
    throw header_error(file, size,
                       fmt::format("{}, but the limit for a file of {} is {}", counted(size.value, noun),
                                   counted(entries, "entry"), counted(most_ids_for(entries), noun)));
  };
  check_plausible(declared.documents, "document");
  if (!has_vocabulary) check_plausible(declared.words, "word");
}

/// Each file numbers its own documents from 1; they follow those of the files before.
void settle_matrices(Communicator& world, const Source& source, const Reader& reader, RawShard& raw) {
  const std::size_t files = source.files.size();
  std::vector<std::uint64_t> entries = reader.entries();
  world.allreduce(std::span(entries));
  std::vector<DocumentId> first(files);
  world.agree([&] {
    for (std::size_t file = 0; file < files; ++file) {
      const Declared& declared = reader.declared()[file];
      if (declared.entries.line != 0)
        check_header(source.files[file], declared, entries[file], source.vocabulary.has_value());
      first[file] = declared.documents.value;
      raw.word_ids = std::max(raw.word_ids, declared.words.value);
    }
  });
  raw.word_ids = world.allreduced(raw.word_ids, Reduction::kMax);
  world.allreduce(std::span(first));
  for (DocumentId& count : first) count = std::exchange(raw.documents, raw.documents + count);
  for (Batch& batch : raw.batches) {
    for (DocumentId& document : batch.documents) document += first[batch.file];
  }
}

/// The header decides V. The vocabulary that is published with KOS has a line too many.
void trim_vocabulary(Source& source, std::uint64_t declared) {
  if (!source.vocabulary || source.vocabulary->size() <= declared) return;
  source.notes.push_back(
      fmt::format("The header declares {}, so the last {} of {} will not be used", counted(declared, "word"),
                  counted(source.vocabulary->size() - declared, "line"), source.vocabulary_path.string()));
  source.vocabulary->offsets.resize(declared + 1);
  source.vocabulary->text.resize(source.vocabulary->offsets.back());
}

std::string encodings_met(Communicator& world, Reader& reader) {
  std::string mine;
  for (const Sink& sink : reader.sinks()) {
    for (const std::string& name : sink.tally.encodings) mine += name + '\n';
  }
  std::vector<std::string> names;
  for (const Bytes& message : world.allgather(to_bytes<char>(mine))) {
    for (std::string_view rest(reinterpret_cast<const char*>(message.data()), message.size()); !rest.empty();)
      names.emplace_back(take_line(rest));
  }
  sort_distinct(names);
  return names.empty() ? std::string(kWesternCodePage) : fmt::format("{}", fmt::join(names, " or "));
}

}  // namespace

RawShard read_everything(Communicator& world, Source& source, Reader& reader) {
  RawShard raw;
  raw.batches = reader.read_all(world);
  if (source.words == WordsAs::kText) finish_text(world, source, reader, raw.batches);
  if (source.preparation.binarize) binarize_records(raw.batches, reader.threads());
  note_tallies(world, source, reader);
  if (source.format->matrix()) {
    settle_matrices(world, source, reader, raw);
    trim_vocabulary(source, raw.word_ids);
  } else {
    std::uint64_t records = 0;
    for (const Batch& batch : raw.batches) records += batch.records();
    number_documents(raw.batches, sum_before(world, records));
    raw.documents = world.allreduced(records);
    raw.word_ids = world.allreduced(reader.word_ids(), Reduction::kMax);
  }
  if (source.vocabulary) raw.word_ids = source.vocabulary->size();
  return raw;
}

void note_tallies(Communicator& world, Source& source, Reader& reader) {
  using Fate = Tokenizer::Fate;
  const auto note = [&](auto count_of, std::string_view noun, std::string_view words) {
    std::uint64_t count = 0;
    for (const Sink& sink : reader.sinks()) count += count_of(sink);
    count = world.allreduced(count);
    if (count != 0) source.notes.push_back(replaced(words, "{}", counted(count, noun)));
  };
  const auto tallied = [](std::uint64_t Tally::* field) {
    return [=](const Sink& sink) { return sink.tally.*field; };
  };
  const auto fated = [](Fate fate) { return [=](const Sink& sink) { return sink.tokenizer.tokens(fate); }; };

  note(tallied(&Tally::repaired_lines), "line",
       "Read {} as " + encodings_met(world, reader) +
           ", not being UTF-8; if that is wrong, set corpus.encoding");
  note(tallied(&Tally::skipped_lines), "row",
       "Skipped {} with no document: blank, a comment or a repeated header");
  note(tallied(&Tally::missing_texts), "row", "Kept an empty document for {} without text");
  note(tallied(&Tally::joined_rows), "row",
       "Read {} whose quotes join several lines; if quotes are only text, set corpus.quotes=none");
  note(fated(Fate::kStopWord), "token", "Removed {} of stop words (corpus.stopwords)");
  note(fated(Fate::kNumber), "token", "Removed {} of numbers (corpus.keep_numbers)");
  note(fated(Fate::kTooShort), "token", "Removed {} of short words (corpus.min_word_length)");
}

}  // namespace lyre::corpus
