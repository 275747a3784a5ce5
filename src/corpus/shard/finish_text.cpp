#include "corpus/shard/finish_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "corpus/shard/sharding.hpp"
#include "corpus/text/phrase_finder.hpp"

namespace lyre::corpus {
namespace {

// Below these shares, a language's votes may be chance or those of a sister language.
constexpr std::uint64_t kMostDocumentsPerVote = 50;
constexpr std::uint64_t kMostVotesPerVote = 20;

/// Keeps the languages that the corpus has, and returns the main ones' names for the log.
std::vector<std::string> settle_languages(Communicator& world, Preparation& preparation, Reader& reader) {
  std::vector<Language> all = std::exchange(preparation.languages, {});
  std::vector<std::uint64_t> votes(all.size());
  std::vector<std::uint64_t> applied(all.size());
  std::uint64_t documents = 0;
  for (Sink& sink : reader.sinks()) {
    const LanguagePoll& poll = sink.tokenizer.detector().poll();
    documents += poll.documents;
    for (std::size_t language = 0; language < all.size(); ++language) {
      votes[language] += poll.votes[language];
      applied[language] += (poll.applied >> language) & 1U;
    }
  }
  documents = world.allreduced(documents);
  world.allreduce(std::span(votes));
  world.allreduce(std::span(applied));

  const std::uint64_t cast = std::reduce(votes.begin(), votes.end());
  const auto is_main = [&](std::size_t language) {
    return votes[language] != 0 && votes[language] * kMostDocumentsPerVote >= documents &&
           votes[language] * kMostVotesPerVote >= cast;
  };
  const auto is_english = [&](std::size_t language) { return all[language].code == "en"; };
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t language) {
    return std::tuple(is_main(language) ? votes[language] : 0, is_english(language));
  });

  const bool is_mixed = is_main(order[1]);
  std::vector<std::string> names;
  for (const std::size_t language : order) {
    if (is_main(language)) {
      const std::string share = fmt::format(" {}%", ((100 * votes[language]) + (cast / 2)) / cast);
      names.push_back(language_name(all[language].code) + (is_mixed ? share : ""));
    }
    if (is_main(language) || applied[language] != 0 || is_english(language)) {
      preparation.languages.push_back(all[language]);
    }
  }
  if (names.empty()) names.emplace_back("not recognised, so taken as English");
  preparation.main_languages = names.size();
  for (Sink& sink : reader.sinks()) sink.tokenizer.detector().narrow(preparation);
  return names;
}

/// Says what the main languages must do without.
void note_lacks(Source& source) {
  const Preparation& preparation = source.preparation;
  for (const Language& language : std::span(preparation.languages).first(preparation.main_languages)) {
    if (preparation.stops_by_language && language.stopwords.empty()) {
      source.notes.push_back(fmt::format("There is no stop list for {}; name a file in corpus.stopwords",
                                         language_name(language.code)));
    }
    if (preparation.stem && !Stemmer(language.code).exists()) {
      source.notes.push_back(
          fmt::format("There is no stemmer for {} (corpus.stem)", language_name(language.code)));
    }
  }
}

void select_waiting(Reader& reader, Batches& batches) {
  parallel_for(reader.threads(), reader.sinks().size(), [&](std::size_t worker, int /*thread*/) {
    Tokenizer& tokenizer = reader.sinks()[worker].tokenizer;
    for (Batch& batch : batches) {
      if (batch.worker != worker || std::ranges::find(batch.codes, kGap) == batch.codes.end()) continue;
      batch.rewrite_records([&](std::span<const Code> text, std::vector<Code>& out) {
        if (!text.empty() && text.back() == kGap) {
          tokenizer.select(text, out);
        } else {
          out.insert(out.end(), text.begin(), text.end());
        }
      });
    }
  });
}

/// A document with no id is named by its place, from 1. The parts would shift that, so all get their ids
/// here.
void cut_into_chunks(Communicator& world, Source& source, Batches& batches) {
  const std::uint64_t most = *source.options.chunk_words;
  const std::size_t labels = 1 + source.metadata_names.size();
  std::uint64_t records = 0;
  for (const Batch& batch : batches) records += batch.records();
  std::uint64_t place = sum_before(world, records);
  std::array<std::uint64_t, 2> cut{};  // Documents, and their parts.
  for (Batch& batch : batches) {
    const StringTable given = std::exchange(batch.labels, {});
    const std::vector<std::uint64_t> offsets = std::exchange(batch.offsets, {0});
    for (std::size_t record = 0; record + 1 < offsets.size(); ++record) {
      const auto label = [&](std::size_t column) {
        return given.empty() ? "" : given[(record * labels) + column];
      };
      ++place;
      const std::string id = label(0).empty() ? std::to_string(place) : std::string(label(0));
      const std::uint64_t length = offsets[record + 1] - offsets[record];
      const std::uint64_t parts = std::max<std::uint64_t>((length + most - 1) / most, 1);
      for (std::uint64_t part = 1; part <= parts; ++part) {
        batch.offsets.push_back(offsets[record] + (length * part / parts));
        batch.labels.push_back(parts == 1 ? id : fmt::format("{}#{}", id, part));
        for (std::size_t column = 1; column < labels; ++column) batch.labels.push_back(label(column));
      }
      if (parts > 1) cut = {cut[0] + 1, cut[1] + parts};
    }
  }
  world.allreduce(std::span<std::uint64_t>(cut));
  source.notes.push_back(fmt::format("Cut {} into {} (corpus.chunk_words)", counted(cut[0], "document"),
                                     counted(cut[1], "part")));
}

}  // namespace

void finish_text(Communicator& world, Source& source, Reader& reader, Batches& batches) {
  Preparation& preparation = source.preparation;
  const bool is_open = !preparation.languages.empty() && preparation.main_languages == 0;
  if (is_open) {
    const std::vector<std::string> names = settle_languages(world, preparation, reader);
    if (preparation.stops_by_language || preparation.stem || has_dotless_i(preparation.languages[0].code)) {
      source.notes.push_back(fmt::format("Language: {} (corpus.language)", fmt::join(names, ", ")));
    }
  }
  note_lacks(source);
  if (source.finds_phrases) find_phrases(world, source, reader, batches);
  if (is_open || source.finds_phrases) select_waiting(reader, batches);
  if (source.options.chunk_words) cut_into_chunks(world, source, batches);
}

}  // namespace lyre::corpus
