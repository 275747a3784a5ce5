#include "models/lda/centroids.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace lyre {
namespace {

constexpr std::size_t kRowsInPiece = 32;
constexpr unsigned kWeightBits = std::bit_width(kSketchNorm);
static_assert(2 * Centroids::kMostSketches * kSketchNorm <= INT32_MAX, "a sum must fit a Count");

template <typename T>
std::span<T> view_as(auto& bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// For each rank, as Centroids::postings_ has them.
std::vector<Bytes> postings_by_owner(const Sketches& sketches, std::uint32_t first_sketch, std::size_t ranks,
                                     std::size_t own_rows) {
  std::vector<std::uint32_t> counts(ranks * own_rows);
  for (const SketchWord word : sketches.words) ++counts[word.row];

  std::vector<Bytes> messages(ranks);
  std::vector<std::uint32_t*> next(counts.size());
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    std::vector<std::uint32_t> starts{static_cast<std::uint32_t>(own_rows + 1)};
    for (std::size_t row = rank; row < counts.size(); row += ranks)
      starts.push_back(starts.back() + counts[row]);
    messages[rank].resize(starts.back() * sizeof(std::uint32_t));
    const auto message = view_as<std::uint32_t>(messages[rank]);
    std::ranges::copy(starts, message.begin());
    for (std::size_t own = 0; own < own_rows; ++own)
      next[(own * ranks) + rank] = message.data() + starts[own];
  }
  for (std::uint32_t sketch = 0; sketch < sketches.size(); ++sketch) {
    for (const SketchWord word : sketches[sketch])
      *next[word.row]++ = ((first_sketch + sketch) << kWeightBits) | word.weight;
  }
  return messages;
}

}  // namespace

Centroids::Centroids(Communicator& world, const Sketches& sketches, std::size_t rows, std::uint32_t topics,
                     bool damped, int threads)
    : world_(&world),
      topics_(topics),
      damped_(damped),
      threads_(threads),
      own_rows_((rows + world.size() - 1) / world.size()),
      rows_(rows) {
  std::vector<std::uint64_t> counts(world.size());
  counts[world.rank()] = sketches.size();
  world.allreduce(counts);
  const auto first = static_cast<std::uint32_t>(std::reduce(counts.begin(), counts.begin() + world.rank()));
  postings_ = world.alltoall(postings_by_owner(sketches, first, world.size(), own_rows_));
}

void Centroids::sum(std::span<const Member> members) {
  members_.clear();
  for (const Bytes& message : world_->allgather(to_bytes(members))) {
    const auto part = view_as<const Member>(message);
    members_.insert(members_.end(), part.begin(), part.end());
  }
  // Summing twice takes less memory than keeping the sums.
  measure();
  entries_.clear();
  entries_ = world_->allgather(largest_entries());
  std::ranges::fill(rows_, std::span<const Entry>());
  for (const Bytes& part : entries_) {
    for (auto rest = view_as<const Entry>(part); !rest.empty();) {
      const std::uint16_t row = rest.front().row;
      rows_[row] = {rest.begin(), std::ranges::find_if(rest, [&](Entry entry) { return entry.row != row; })};
      rest = rest.subspan(rows_[row].size());
    }
  }
}

void Centroids::tally_row(std::size_t own_row, TopicTally& tally) const {
  for (const Bytes& message : postings_) {
    const auto numbers = view_as<const std::uint32_t>(message);
    for (const std::uint32_t posting : numbers.first(numbers[own_row + 1]).subspan(numbers[own_row])) {
      const Member member = members_[posting >> kWeightBits];
      tally.add(member.cluster, member.copies * static_cast<Count>(posting & kSketchNorm));
    }
  }
}

void Centroids::measure() {
  squares_.assign(topics_, 0);
#pragma omp parallel num_threads(threads_)
  {
    TopicTally tally(topics_);
    std::vector<std::uint64_t> squares(topics_);
#pragma omp for schedule(dynamic, kRowsInPiece) nowait
    for (std::size_t own = 0; own < own_rows_; ++own) {
      tally_row(own, tally);
      tally.drain([&](Topic topic, Count sum) {
        squares[topic] += static_cast<std::uint64_t>(sum) * (damped_ ? 1 : sum);
      });
    }
#pragma omp critical
    std::ranges::transform(squares_, squares, squares_.begin(), std::plus());
  }
  world_->allreduce(squares_);

  // The centroid of many sketches is a little like every sketch, and would swallow small clusters.
  // Measured: with much more of a handicap, the sizes swing from pass to pass.
  const double power_of_size = damped_ ? -0.1 : -0.25;
  scales_.assign(topics_, 1);
  for (const Member member : members_) scales_[member.cluster] += static_cast<float>(member.copies);
  for (std::uint32_t topic = 0; topic < topics_; ++topic) {
    const double length = std::sqrt(static_cast<double>(squares_[topic] + 1));
    scales_[topic] = static_cast<float>(std::pow(scales_[topic], power_of_size) / length / kSketchNorm);
  }
}

Bytes Centroids::largest_entries() const {
  constexpr std::size_t kMostEntries = 16;
  Bytes message;
#pragma omp parallel num_threads(threads_)
  {
    TopicTally tally(topics_);
    std::vector<float> values(topics_);
    std::vector<std::uint64_t> ranked;  // A scaled value's bits, above its topic.
    std::vector<Entry> entries;
#pragma omp for schedule(dynamic, kRowsInPiece) nowait
    for (std::size_t own = 0; own < own_rows_; ++own) {
      tally_row(own, tally);
      ranked.clear();
      tally.drain([&](Topic topic, Count sum) {
        values[topic] = damped_ ? std::sqrt(static_cast<float>(sum)) : static_cast<float>(sum);
        const std::uint64_t bits = std::bit_cast<std::uint32_t>(values[topic] * scales_[topic]);
        ranked.push_back((bits << 16U) | topic);
      });
      if (ranked.size() > kMostEntries) {
        std::ranges::nth_element(ranked, ranked.begin() + kMostEntries, std::greater());
        ranked.resize(kMostEntries);
      }
      const auto row = static_cast<std::uint16_t>((own * world_->size()) + world_->rank());
      for (const std::uint64_t key : ranked) {
        const auto topic = static_cast<Topic>(key);
        entries.push_back({.row = row, .topic = topic, .value = values[topic]});
      }
    }
    const auto bytes = std::as_bytes(std::span(entries));
#pragma omp critical
    message.insert(message.end(), bytes.begin(), bytes.end());
  }
  return message;
}

float Centroids::compare(Sketch sketch, std::optional<Member> own, std::vector<float>& scores) const {
  scores.assign(topics_ + 1, 0);
  float* const sums = scores.data();
  for (const SketchWord word : sketch) __builtin_prefetch(rows_[word.row].data());
  float& own_sum = sums[own ? own->cluster : topics_];
  const auto copies = static_cast<float>(own ? own->copies : 0);
  float without = 0;
  float lost_squares = 0;
  for (const SketchWord word : sketch) {
    const auto weight = static_cast<float>(word.weight);
    for (const Entry entry : rows_[word.row]) sums[entry.topic] += weight * entry.value;
    if (own_sum == 0) continue;
    const float value = std::exchange(own_sum, 0) / weight;
    // A half is more than rounding adds to a whole number.
    const float rest = damped_ ? std::sqrt(std::max((value * value) - (copies * weight) - 0.5F, 0.0F))
                               : value - (copies * weight);
    without += weight * rest;
    lost_squares += (value * value) - (rest * rest);
  }
  if (own) {
    const auto squares = static_cast<float>(squares_[own->cluster] + 1);
    own_sum = without * std::sqrt(squares / std::max(squares - lost_squares, squares / 100));
  }
  scores.pop_back();

  float best = 0;
  const float* const scales = scales_.data();
#pragma omp simd reduction(max : best)
  for (std::size_t topic = 0; topic < topics_; ++topic) {
    sums[topic] *= scales[topic];
    best = best > sums[topic] ? best : sums[topic];
  }
  return best;
}

}  // namespace lyre
