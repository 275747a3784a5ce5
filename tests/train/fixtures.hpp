#pragma once

#include <functional>
#include <vector>

#include "models/lda/lda.hpp"
#include "schedule/schedule.hpp"
#include "train/trainer.hpp"

namespace lyre::test {

using Documents = std::vector<std::vector<WordId>>;

/// A corpus that every rank knows, and one rank's shard of it.
struct SmallCorpus {
  SmallCorpus(const Communicator& world, const Documents& documents, std::size_t vocabulary_size);

  Shard whole;
  Shard shard;
  std::vector<std::uint64_t> frequencies;
};

/// Documents drawn from LDA itself.
struct Planted {
  Planted(const Priors& priors, std::size_t vocabulary_size, std::size_t documents, std::size_t length);

  std::vector<std::vector<double>> topics;  ///< Each one's probabilities of the words.
  Documents documents;
  Assignments assignments;
};

/// Zipf-like words in documents of uneven length, some empty. The last word never occurs.
Documents ragged_documents(std::size_t documents, std::size_t vocabulary_size);

/// Every schedule, with and without rounds and overlap.
std::vector<TrainOptions> schedule_variants(DeviceChoice device);
std::string describe(const TrainOptions& options);

/// Of the whole corpus. Collective.
Assignments gather_assignments(Communicator& world, const Assignments& own);

/// A row of counts by topic for each word, as the ranks' owned rows have it. A word that is not visited
/// exactly once, or that never occurs and is visited, gets an empty row. Collective.
using DenseTable = std::vector<std::vector<std::int64_t>>;
DenseTable gather_table(Communicator& world, const SmallCorpus& corpus, std::uint32_t topics,
                        const std::function<void(const RowVisitor&)>& visit_owned_rows);

DenseTable recount(const SmallCorpus& corpus, const Assignments& all, std::uint32_t topics);
TopicTotals column_sums(const DenseTable& table);
std::uint64_t count_nonzeros(const DenseTable& table);

}  // namespace lyre::test
