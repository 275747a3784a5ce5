#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "corpus/formats/batch.hpp"
#include "corpus/text/dictionary.hpp"

namespace lyre::corpus {

struct Occurrences {
  std::uint64_t tokens = 0;
  std::uint64_t documents = 0;
};

/// The tokens of each id.
std::vector<std::uint64_t> count_tokens(const Batches& batches, std::size_t ids, int threads);
/// The documents of each id. In a matrix, each entry counts as one.
std::vector<std::uint64_t> count_documents(const Batches& batches, std::size_t ids, bool matrix, int threads);
/// Both, in the batches of one worker.
std::vector<Occurrences> count_occurrences(const Batches& batches, std::size_t worker, std::size_t ids);

/// Occurrences by spelling.
struct WordCounts {
  Dictionary words;
  std::vector<Occurrences> counts;

  void add(std::string_view word, Occurrences more) {
    const WordId id = words.add(word);
    if (id == counts.size()) counts.emplace_back();
    counts[id].tokens += more.tokens;
    counts[id].documents += more.documents;
  }
};

/// The totals over all ranks of the words that `keep` accepts, in no fixed order. Each word is summed and
/// judged on one rank, so none holds all the rare ones. Collective.
WordCounts merge_counts(Communicator& world, WordCounts mine, const std::function<bool(Occurrences)>& keep);

}  // namespace lyre::corpus
