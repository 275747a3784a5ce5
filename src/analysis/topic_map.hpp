#pragma once

#include <span>
#include <vector>

#include "inference/model.hpp"

namespace lyre {

struct Neighbour {
  Topic topic;
  float similarity;  ///< From 0 to 1.
};

/// For each topic, up to `most` others that have some of its listed words, nearest first. Similarity is the
/// cosine between the square roots of the words' weights, with words discounted by how many topics list them.
std::vector<std::vector<Neighbour>> nearest_topics(std::span<const WordList> topics, std::size_t most);

/// A circle in the unit square. Topics that are left off the map have no radius.
struct Disc {
  double x = 0;
  double y = 0;
  double radius = 0;
};

/// Laying out takes time with the square of this.
inline constexpr std::size_t kMostMappedTopics = 2000;

/// Places the largest topics so that neighbours lie close and few discs overlap. A disc's area follows its
/// share.
std::vector<Disc> map_topics(std::span<const std::vector<Neighbour>> neighbours,
                             std::span<const double> shares);

}  // namespace lyre
