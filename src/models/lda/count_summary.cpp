#include "models/lda/count_summary.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace lyre {
namespace {

/// A bin of one of several histograms, so that all of them can travel as one array.
struct LabelledBin {
  std::uint32_t histogram = 0;
  Count count = 0;
  std::uint64_t cells = 0;

  bool operator<(const LabelledBin& other) const {
    return std::tie(histogram, count) < std::tie(other.histogram, other.count);
  }
};

std::vector<LabelledBin> add_bins(const std::vector<LabelledBin>& left,
                                  const std::vector<LabelledBin>& right) {
  std::vector<LabelledBin> both;
  std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
  std::vector<LabelledBin> sum;
  for (const LabelledBin& bin : both) {
    if (sum.empty() || sum.back() < bin) {
      sum.push_back(bin);
    } else {
      sum.back().cells += bin.cells;
    }
  }
  return sum;
}

/// The ranks have different bins, so these are merged up a tree and not added as arrays.
std::vector<LabelledBin> sum_over_ranks(Communicator& world, const std::vector<LabelledBin>& bins) {
  const Bytes sum =
      world.allreduce_with(to_bytes<LabelledBin>(bins), [](const Bytes& left, const Bytes& right) {
        return to_bytes<LabelledBin>(add_bins(from_bytes<LabelledBin>(left), from_bytes<LabelledBin>(right)));
      });
  return from_bytes<LabelledBin>(sum);
}

}  // namespace

CountSummary summarise_counts(Communicator& world, const Shard& shard, const CountHistogram& documents,
                              const CountHistogram& words, const TopicTotals& totals,
                              std::size_t vocabulary_size) {
  const std::uint32_t topics = documents.topics();
  constexpr Topic kLengths = 0;
  constexpr Topic kWords = 1;
  CountHistogram pooled(2);
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    pooled.add(kLengths, static_cast<Count>(shard.length(document)));
  }
  for (std::uint32_t topic = 0; topic < topics; ++topic) {
    words.for_each(topic, [&](Count count, std::uint64_t cells) { pooled.add(kWords, count, cells); });
  }

  std::vector<LabelledBin> bins;
  for (std::uint32_t label = 0; label < topics + pooled.topics(); ++label) {
    const auto list = [&](Count count, std::uint64_t cells) { bins.push_back({label, count, cells}); };
    if (label < topics) {
      documents.for_each(label, list);
    } else {
      pooled.for_each(label - topics, list);
    }
  }
  std::vector<CountBins> sums(topics + pooled.topics());
  for (const LabelledBin& bin : sum_over_ranks(world, bins)) {
    sums[bin.histogram].push_back({.count = bin.count, .cells = bin.cells});
  }

  CountSummary summary;
  summary.vocabulary_size = vocabulary_size;
  summary.document_lengths = std::move(sums[topics + kLengths]);
  summary.word_topics = std::move(sums[topics + kWords]);
  sums.resize(topics);
  summary.document_topics = std::move(sums);
  std::map<std::int64_t, std::uint64_t> topics_by_total;
  for (const std::int64_t total : totals) {
    if (total > 0) ++topics_by_total[total];
  }
  for (const auto& [total, cells] : topics_by_total) summary.topic_totals.push_back({total, cells});
  return summary;
}

}  // namespace lyre
