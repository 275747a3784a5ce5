#pragma once

#include <cstdint>
#include <vector>

#include "comm/communicator.hpp"
#include "core/count_histogram.hpp"
#include "core/shard.hpp"

namespace lyre {

/// How many cells of a table hold one value.
struct CountBin {
  std::int64_t count = 0;
  std::uint64_t cells = 0;
};

/// By rising count, with no bin for zero.
using CountBins = std::vector<CountBin>;

/// All that the likelihood and the priors' updates need of a whole corpus's counts. It holds whole numbers,
/// so it is the same on every rank and for any number of ranks.
struct CountSummary {
  std::vector<CountBins> document_topics;  ///< n_dk, for each topic.
  CountBins document_lengths;              ///< N_d.
  CountBins word_topics;                   ///< n_kw, of all topics.
  CountBins topic_totals;                  ///< n_k.
  std::size_t vocabulary_size = 0;
};

/// Of the whole corpus. Collective.
CountBins document_lengths(Communicator& world, const Shard& shard);

/// The histograms are of this rank's documents and of the rows that it owns. Collective.
CountSummary summarise_counts(Communicator& world, CountBins document_lengths,
                              const CountHistogram& documents, const CountHistogram& words,
                              const TopicTotals& totals, std::size_t vocabulary_size, int threads = 1);

}  // namespace lyre
