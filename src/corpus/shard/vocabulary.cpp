#include "corpus/shard/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "corpus/in_memory.hpp"
#include "corpus/shard/word_counts.hpp"
#include "corpus/shard/word_map.hpp"
#include "corpus/text/stop_words.hpp"

namespace lyre::corpus {
namespace {

bool brings_stop_words(const CorpusOptions& options) {
  return options.in_memory && !options.in_memory->stop_words.empty();
}

constexpr std::uint64_t kMinDocumentsForText = 5;

/// Judges words by their counts, and keeps account of those that it removes.
class Pruner {
 public:
  Pruner(const Source& source, std::uint64_t documents)
      : options_(source.options),
        min_documents_(options_.min_documents.value_or(
            source.words == WordsAs::kText && !options_.pretokenized ? kMinDocumentsForText : 1)),
        // A share such as 0.29 of 100 comes to just under 29.
        max_documents_(static_cast<std::uint64_t>(
            (options_.max_document_share * static_cast<double>(documents)) + 1e-6)) {}

  [[nodiscard]] bool removes_anything() const {
    return min_documents_ > 1 || options_.min_count > 1 || options_.max_document_share < 1 ||
           options_.max_words;
  }

  bool keeps(Occurrences count) {
    if (count.documents < min_documents_) return remove(kFewDocuments, count);
    if (count.tokens < options_.min_count) return remove(kFewTokens, count);
    if (options_.max_document_share < 1 && count.documents > max_documents_) return remove(kCommon, count);
    return true;
  }

  /// For when each rank has judged a part of the words.
  void add_up(Communicator& world) { world.allreduce(std::span<std::uint64_t>(removed_)); }

  /// Of `candidates`, those that are no stop words and within the size limit, most frequent first.
  template <typename Spellings>
  std::vector<WordId> choose(std::vector<WordId> candidates, const Spellings& spellings,
                             const std::vector<Occurrences>& counts, const Source& source) {
    if (source.words != WordsAs::kText && (options_.stopwords || brings_stop_words(options_))) {
      std::erase_if(candidates, [&](WordId word) {
        return is_stop_word(source.preparation, spellings[word]) && !remove(kStopWord, counts[word]);
      });
    }
    std::ranges::sort(candidates, [&](WordId a, WordId b) {
      return std::tuple(counts[b].tokens, spellings[a], a) < std::tuple(counts[a].tokens, spellings[b], b);
    });
    for (; options_.max_words && candidates.size() > *options_.max_words; candidates.pop_back()) {
      remove(kPastLimit, counts[candidates.back()]);
    }
    return candidates;
  }

  void add_notes(std::vector<std::string>& notes) const {
    const std::array<std::string, kReasons> reasons{
        fmt::format("in fewer than {} (corpus.min_documents)", counted(min_documents_, "document")),
        fmt::format("with fewer than {} (corpus.min_count)", counted(options_.min_count, "token")),
        fmt::format("in more than {} (corpus.max_document_share)", counted(max_documents_, "document")),
        "on the stop list (corpus.stopwords)", "past the size limit (corpus.max_words)"};
    for (std::size_t reason = 0; reason < kReasons; ++reason) {
      if (removed_[2 * reason] == 0) continue;
      notes.push_back(fmt::format("Removed {} of {} {}", counted(removed_[(2 * reason) + 1], "token"),
                                  counted(removed_[2 * reason], "word"), reasons[reason]));
    }
  }

 private:
  enum Reason : std::uint8_t { kFewDocuments, kFewTokens, kCommon, kStopWord, kPastLimit, kReasons };

  bool remove(Reason reason, Occurrences count) {
    ++removed_[2 * reason];
    removed_[(2 * reason) + 1] += count.tokens;
    return false;
  }

  const CorpusOptions& options_;
  std::uint64_t min_documents_;
  std::uint64_t max_documents_;
  std::array<std::uint64_t, 2 * kReasons> removed_{};  ///< Words and tokens.
};

StringTable ids_as_names(std::uint64_t words, std::uint32_t first_id) {
  StringTable names;
  names.offsets.reserve(words + 1);
  for (std::uint64_t word = 0; word < words; ++word)
    names.push_back(fmt::format_int(word + first_id).c_str());
  return names;
}

StringTable settle_ids(Communicator& world, Source& source, RawShard& raw, Pruner& pruner, int threads) {
  StringTable all =
      source.vocabulary ? std::move(*source.vocabulary) : ids_as_names(raw.word_ids, source.first_id);
  const bool has_stop_words =
      (source.options.stopwords && !source.options.stopwords->empty()) || brings_stop_words(source.options);
  if (!pruner.removes_anything() && !has_stop_words) return all;

  std::vector<Occurrences> counts(all.size());
  const auto add_up = [&](std::vector<std::uint64_t> sums, std::uint64_t Occurrences::* field) {
    world.allreduce(std::span(sums));
    for (std::size_t word = 0; word < counts.size(); ++word) counts[word].*field = sums[word];
  };
  add_up(count_tokens(raw.batches, all.size(), threads), &Occurrences::tokens);
  add_up(count_documents(raw.batches, all.size(), source.format->matrix(), threads), &Occurrences::documents);
  std::vector<WordId> kept;
  for (WordId word = 0; word < counts.size(); ++word) {
    if (pruner.keeps(counts[word])) kept.push_back(word);
  }
  kept = pruner.choose(std::move(kept), all, counts, source);
  std::ranges::sort(kept);

  StringTable vocabulary;
  WordMap map(all.size(), kNoWord);
  for (const WordId word : kept) {
    map[word] = static_cast<WordId>(vocabulary.size());
    vocabulary.push_back(all[word]);
  }
  parallel_for(threads, raw.batches.size(),
               [&](std::size_t batch, int /*thread*/) { apply_map(map, raw.batches[batch]); });
  return vocabulary;
}

StringTable settle_spellings(Communicator& world, Source& source, Reader& reader, RawShard& raw,
                             Pruner& pruner) {
  WordCounts mine;
  std::vector<std::vector<Occurrences>> counts(reader.threads());
  const auto words_of = [&](std::size_t worker) -> const Dictionary& {
    return reader.sinks()[worker].tokenizer.words();
  };
  parallel_in_order(
      reader.threads(), counts.size(),
      [&](std::size_t worker, int thread) {
        counts[thread] = count_occurrences(raw.batches, worker, words_of(worker).size());
      },
      [&](std::size_t worker, int thread) {
        const std::vector<Occurrences> own = std::move(counts[thread]);
        for (std::size_t word = 0; word < own.size(); ++word) {
          if (own[word].tokens != 0) mine.add(words_of(worker)[word], own[word]);
        }
      });
  const WordCounts all =
      merge_counts(world, std::move(mine), [&](Occurrences count) { return pruner.keeps(count); });
  pruner.add_up(world);

  std::vector<WordId> candidates(all.counts.size());
  for (WordId word = 0; word < candidates.size(); ++word) candidates[word] = word;
  StringTable vocabulary;
  for (const WordId word : pruner.choose(std::move(candidates), all.words, all.counts, source)) {
    vocabulary.push_back(all.words[word]);
  }
  WordMatcher(vocabulary, source).match(raw.batches, reader, 0);
  return vocabulary;
}

}  // namespace

StringTable settle_vocabulary(Communicator& world, Source& source, Reader& reader, RawShard& raw) {
  Pruner pruner(source, raw.documents);
  StringTable vocabulary = source.words == WordsAs::kIds
                               ? settle_ids(world, source, raw, pruner, reader.threads())
                               : settle_spellings(world, source, reader, raw, pruner);
  pruner.add_notes(source.notes);
  return vocabulary;
}

}  // namespace lyre::corpus
