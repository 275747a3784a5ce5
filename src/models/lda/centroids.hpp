#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/topic_tally.hpp"
#include "models/lda/sketches.hpp"

namespace lyre {

/// A sketch's place among the clusters, each of which is called by its topic.
struct Member {
  Topic cluster;
  std::uint16_t copies;  ///< How often it counts. The mean must be about 2 or less, or sums could overflow.
};

/// The sum of the sketches in each cluster. A word keeps only the few clusters
/// in which it weighs most, so comparing a sketch with them all costs little, however many they are.
///
/// Each rank sums a share of the words over all ranks' sketches, and then gets the others' rows.
class Centroids {
 public:
  /// Of all ranks' sketches together.
  static constexpr std::size_t kMostSketches = std::size_t{1} << 21U;

  /// With `damped`, a centroid has the square roots of the sums. Collective.
  Centroids(Communicator& world, const Sketches& sketches, std::size_t rows, std::uint32_t topics,
            bool damped, int threads);

  /// Given a member for each of this rank's sketches. Collective.
  void sum(std::span<const Member> members);

  /// Sets each cluster's cosine with a sketch, lowered for large clusters, and returns the largest.
  /// A sketch that was summed is taken out of its `own` cluster, or its rare words would hold it there.
  float compare(Sketch sketch, std::optional<Member> own, std::vector<float>& scores) const;

 private:
  struct Entry {
    std::uint16_t row;
    Topic topic;
    float value;
  };

  void tally_row(std::size_t own_row, TopicTally& tally) const;
  /// Sets squares_ and scales_. Collective.
  void measure();
  /// Of each own row.
  [[nodiscard]] Bytes largest_entries() const;

  Communicator* world_;
  std::uint32_t topics_;
  bool damped_;
  int threads_;
  std::size_t own_rows_;  ///< The most that a rank has: those that equal it, modulo the number of ranks.
  /// From each rank: where each own row's postings start, and then those. One is a sketch and its weight.
  std::vector<Bytes> postings_;

  std::vector<Member> members_;  ///< Of all ranks' sketches.
  std::vector<Bytes> entries_;   ///< Of each rank's rows.
  std::vector<std::span<const Entry>> rows_;
  std::vector<std::uint64_t> squares_;  ///< Of each centroid's length.
  std::vector<float> scales_;
};

}  // namespace lyre
