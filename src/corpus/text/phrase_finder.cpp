#include "corpus/text/phrase_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "corpus/shard/word_counts.hpp"

namespace lyre::corpus {
namespace {

/// A pair is spelled with a space between its words.
WordCounts count_pairs(Reader& reader, const Batches& batches, const WordCounts& frequent) {
  WordCounts pairs;
  std::string pair;
  for (std::size_t worker = 0; worker < reader.sinks().size(); ++worker) {
    Tokenizer& tokenizer = reader.sinks()[worker].tokenizer;
    const Dictionary& words = tokenizer.words();
    std::vector<bool> may_pair(words.size());
    for (std::size_t word = 0; word < words.size(); ++word)
      may_pair[word] = frequent.words.find(words[word]) != kNoWord;
    for (const Batch& batch : batches) {
      for (std::size_t r = 0; batch.worker == worker && r < batch.records(); ++r) {
        const std::span<const WordId> text = tokenizer.pairable(batch.record(r));
        for (std::size_t at = 1; at < text.size(); ++at) {
          if (!may_pair[text[at - 1]] || !may_pair[text[at]] || text[at - 1] == text[at]) continue;
          pairs.add(pair.assign(words[text[at - 1]]).append(1, ' ').append(words[text[at]]), {.tokens = 1});
        }
      }
    }
  }
  return pairs;
}

std::vector<std::string> strong_pairs(Communicator& world, const CorpusOptions& options, Reader& reader,
                                      const Batches& batches) {
  WordCounts mine;
  std::uint64_t tokens = 0;
  for (std::size_t worker = 0; worker < reader.sinks().size(); ++worker) {
    Tokenizer& tokenizer = reader.sinks()[worker].tokenizer;
    std::vector<std::uint64_t> counts;
    for (const Batch& batch : batches) {
      for (std::size_t r = 0; batch.worker == worker && r < batch.records(); ++r) {
        const std::span<const WordId> text = tokenizer.pairable(batch.record(r));
        counts.resize(tokenizer.words().size());
        for (const WordId word : text) ++counts[word];
      }
    }
    for (WordId word = kGap + 1; word < counts.size(); ++word) {
      if (counts[word] != 0) mine.add(tokenizer.words()[word], {.tokens = counts[word]});
      tokens += counts[word];
    }
  }
  const auto total = static_cast<double>(world.allreduced(tokens));
  const auto often = [&](Occurrences count) { return count.tokens >= options.phrase_min_count; };
  const WordCounts words = merge_counts(world, std::move(mine), often);
  const WordCounts pairs = merge_counts(world, count_pairs(reader, batches, words), often);

  const auto log_share = [&](Occurrences count) {
    return std::log(static_cast<double>(count.tokens) / total);
  };
  const auto log_share_of = [&](std::string_view word) {
    return log_share(words.counts[words.words.find(word)]);
  };
  std::vector<std::string> strong;
  for (std::size_t pair = 0; pair < pairs.counts.size(); ++pair) {
    std::string_view second = pairs.words[pair];
    const std::string_view first = take_until(second, ' ');
    const double together = log_share(pairs.counts[pair]);
    const double npmi = (together - log_share_of(first) - log_share_of(second)) / -together;
    if (npmi >= options.phrase_threshold) strong.emplace_back(pairs.words[pair]);
  }
  return strong;
}

}  // namespace

void find_phrases(Communicator& world, Source& source, Reader& reader, const Batches& batches) {
  const std::vector<std::string> found = strong_pairs(world, source.options, reader, batches);
  source.notes.push_back(fmt::format("Found {}", counted(found.size(), "phrase")));
  for (Sink& sink : reader.sinks()) sink.tokenizer.add_phrases(found);
  std::vector<std::string>& phrases = source.preparation.phrases;
  phrases.insert(phrases.end(), found.begin(), found.end());
  sort_distinct(phrases);
}

}  // namespace lyre::corpus
