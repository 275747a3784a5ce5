#include "models/lda/count_summary.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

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
std::vector<CountBins> sum_over_ranks(Communicator& world, std::vector<CountBins> own) {
  if (world.size() == 1) return own;
  std::vector<LabelledBin> bins;
  for (std::uint32_t label = 0; label < own.size(); ++label) {
    for (const auto [count, cells] : own[label]) bins.push_back({label, static_cast<Count>(count), cells});
    own[label].clear();
  }
  const Bytes sum =
      world.allreduce_with(to_bytes<LabelledBin>(bins), [](const Bytes& left, const Bytes& right) {
        return to_bytes<LabelledBin>(add_bins(from_bytes<LabelledBin>(left), from_bytes<LabelledBin>(right)));
      });
  for (const LabelledBin& bin : from_bytes<LabelledBin>(sum)) {
    own[bin.histogram].push_back({.count = bin.count, .cells = bin.cells});
  }
  return own;
}

CountBins bins_of_topic(const CountHistogram& histogram, std::uint32_t topic) {
  std::size_t size = 0;
  histogram.for_each(topic, [&](Count /*count*/, std::uint64_t /*cells*/) { ++size; });
  CountBins bins;
  bins.reserve(size);
  histogram.for_each(topic, [&](Count count, std::uint64_t cells) { bins.push_back({count, cells}); });
  return bins;
}

}  // namespace

CountBins document_lengths(Communicator& world, const Shard& shard) {
  // Most are short, and an array counts those quickest.
  constexpr std::size_t kShort = 4096;
  std::vector<std::uint64_t> short_ones(kShort);
  CountHistogram lengths(1);
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (const std::size_t length = shard.length(document); length < kShort) {
      ++short_ones[length];
    } else {
      lengths.add(0, static_cast<Count>(length));
    }
  }
  for (std::size_t length = 1; length < kShort; ++length) {
    if (short_ones[length] != 0) lengths.add(0, static_cast<Count>(length), short_ones[length]);
  }
  return sum_over_ranks(world, {bins_of_topic(lengths, 0)}).front();
}

CountSummary summarise_counts(Communicator& world, CountBins document_lengths,
                              const CountHistogram& documents, const CountHistogram& words,
                              const TopicTotals& totals, std::size_t vocabulary_size, int threads) {
  CountHistogram pooled(1);
  for (std::uint32_t topic = 0; topic < words.topics(); ++topic) {
    words.for_each(topic, [&](Count count, std::uint64_t cells) { pooled.add(0, count, cells); });
  }
  std::vector<CountBins> sums(documents.topics() + 1);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (documents.topics() > 64)
  for (std::uint32_t topic = 0; topic < documents.topics(); ++topic)
    sums[topic] = bins_of_topic(documents, topic);
  sums.back() = bins_of_topic(pooled, 0);
  sums = sum_over_ranks(world, std::move(sums));

  CountSummary summary;
  summary.vocabulary_size = vocabulary_size;
  summary.document_lengths = std::move(document_lengths);
  summary.word_topics = std::move(sums.back());
  sums.pop_back();
  summary.document_topics = std::move(sums);
  std::map<std::int64_t, std::uint64_t> topics_by_total;
  for (const std::int64_t total : totals) {
    if (total > 0) ++topics_by_total[total];
  }
  for (const auto& [total, cells] : topics_by_total) summary.topic_totals.push_back({total, cells});
  return summary;
}

}  // namespace lyre
