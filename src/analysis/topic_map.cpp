#include "analysis/topic_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/random.hpp"

namespace lyre {
namespace {

struct MapEdge {
  std::size_t from;
  std::size_t to;
  float strength;
};

/// A coordinate for each point, in two arrays so that loops over them vectorise.
struct MapPoints {
  explicit MapPoints(std::size_t count) : x(count), y(count) {}
  std::vector<float> x;
  std::vector<float> y;
};

/// Adds each point's push away from all others, and returns the sum of the pairs' closeness. GCC leaves
/// some inlined copies of the loop scalar.
[[gnu::noinline]] float repel(const MapPoints& points, MapPoints& push) {
  const std::size_t count = points.x.size();
  const float* const xs = points.x.data();
  const float* const ys = points.y.data();
  float total = 0;
  for (std::size_t one = 0; one < count; ++one) {
    const float own_x = xs[one];
    const float own_y = ys[one];
    float x = 0;
    float y = 0;
    float sum = -1;  // The point itself is among the others.
#pragma omp simd reduction(+ : x, y, sum)
    for (std::size_t other = 0; other < count; ++other) {
      const float dx = own_x - xs[other];
      const float dy = own_y - ys[other];
      const float closeness = 1 / (1 + (dx * dx) + (dy * dy));
      sum += closeness;
      x += closeness * closeness * dx;
      y += closeness * closeness * dy;
    }
    push.x[one] = x;
    push.y[one] = y;
    total += sum;
  }
  return total;
}

/// t-SNE (van der Maaten and Hinton, 2008), with a weak pull to the centre for topics that are like no other.
/// Each point's edges have strengths that add up to 1.
MapPoints embed(std::size_t count, std::span<const MapEdge> edges) {
  constexpr int kSteps = 500;
  constexpr int kExaggeratedSteps = 150;
  constexpr float kMomentum = 0.8F;
  MapPoints points(count);
  MapPoints speed(count);
  MapPoints push(count);
  Random random(0, Purpose::kGenerate);
  for (float& x : points.x) x = static_cast<float>(random.uniform() - 0.5);
  for (float& y : points.y) y = static_cast<float>(random.uniform() - 0.5);
  const float gravity = 0.05F / static_cast<float>(count);
  for (int step = 0; step < kSteps && count > 1; ++step) {
    const float exaggeration = step < kExaggeratedSteps ? 3 : 1;
    const float scale = static_cast<float>(count) / repel(points, push);
    for (std::size_t one = 0; one < count; ++one) {
      push.x[one] = (scale * push.x[one]) - (gravity * points.x[one]);
      push.y[one] = (scale * push.y[one]) - (gravity * points.y[one]);
    }
    for (const auto& [from, to, strength] : edges) {
      const float dx = points.x[from] - points.x[to];
      const float dy = points.y[from] - points.y[to];
      const float pull = exaggeration * strength / 2 / (1 + (dx * dx) + (dy * dy));
      push.x[from] -= pull * dx;
      push.y[from] -= pull * dy;
      push.x[to] += pull * dx;
      push.y[to] += pull * dy;
    }
    for (std::size_t one = 0; one < count; ++one) {
      points.x[one] += speed.x[one] = (kMomentum * speed.x[one]) + (push.x[one] / exaggeration);
      points.y[one] += speed.y[one] = (kMomentum * speed.y[one]) + (push.y[one] / exaggeration);
    }
  }
  return points;
}

void spread_over_square(std::vector<float>& coordinates) {
  constexpr float kMargin = 0.06F;
  const auto [least, most] = std::ranges::minmax(coordinates);
  for (float& value : coordinates) {
    value = most > least ? kMargin + ((1 - (2 * kMargin)) * (value - least) / (most - least)) : 0.5F;
  }
}

void nudge_apart(std::vector<Disc>& discs) {
  constexpr int kRounds = 60;
  constexpr double kRoomForRadius = 1.25;
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t index = 0; index < discs.size(); ++index) {
      Disc& one = discs[index];
      for (Disc& other : std::span(discs).first(index)) {
        const double dx = one.x - other.x;
        const double dy = one.y - other.y;
        const double room = kRoomForRadius * (one.radius + other.radius);
        const double squared = (dx * dx) + (dy * dy);
        if (squared >= room * room || squared == 0) continue;
        const double shift = ((room / std::sqrt(squared)) - 1) / 2;
        one.x += shift * dx;
        one.y += shift * dy;
        other.x -= shift * dx;
        other.y -= shift * dy;
      }
    }
    for (Disc& disc : discs) {
      disc.x = std::clamp(disc.x, disc.radius, 1 - disc.radius);
      disc.y = std::clamp(disc.y, disc.radius, 1 - disc.radius);
    }
  }
}

}  // namespace

std::vector<std::vector<Neighbour>> nearest_topics(std::span<const WordList> topics, std::size_t most) {
  std::unordered_map<WordId, std::vector<Neighbour>> listings;
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (const auto& [word, weight] : topics[topic])
      listings[word].push_back({static_cast<Topic>(topic), std::sqrt(weight)});
  }
  const auto discount = [&](WordId word) {
    return std::log1p(static_cast<double>(topics.size()) / static_cast<double>(listings[word].size()));
  };
  std::vector<double> squared_norms(topics.size());
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (const auto& [word, weight] : topics[topic]) squared_norms[topic] += weight * discount(word);
  }

  std::vector<std::vector<Neighbour>> nearest(topics.size());
  std::vector<double> products(topics.size());
  std::vector<Neighbour> met;
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (const auto& [word, weight] : topics[topic]) {
      const double own = std::sqrt(weight) * discount(word);
      for (const auto& [other, root] : listings[word]) products[other] += own * root;
    }
    met.clear();
    for (std::size_t other = 0; other < topics.size(); ++other) {
      const double product = std::exchange(products[other], 0);
      if (product == 0 || other == topic) continue;
      met.push_back({static_cast<Topic>(other),
                     static_cast<float>(product / std::sqrt(squared_norms[topic] * squared_norms[other]))});
    }
    nearest[topic].resize(std::min(most, met.size()));
    std::ranges::partial_sort_copy(met, nearest[topic], std::greater(), &Neighbour::similarity,
                                   &Neighbour::similarity);
  }
  return nearest;
}

std::vector<Disc> map_topics(std::span<const std::vector<Neighbour>> neighbours,
                             std::span<const double> shares) {
  std::vector<std::size_t> mapped(shares.size());
  std::iota(mapped.begin(), mapped.end(), 0);
  std::ranges::stable_sort(mapped, std::greater(), [&](std::size_t topic) { return shares[topic]; });
  mapped.resize(std::min(mapped.size(), kMostMappedTopics));
  std::vector<std::size_t> places(shares.size(), SIZE_MAX);
  for (std::size_t place = 0; place < mapped.size(); ++place) places[mapped[place]] = place;

  std::vector<MapEdge> edges;
  for (const std::size_t topic : mapped) {
    const std::size_t first = edges.size();
    float sum = 0;
    for (const auto& [other, similarity] : neighbours[topic]) {
      if (places[other] == SIZE_MAX) continue;
      // The power lets the nearest few outweigh the rest.
      edges.push_back(
          {places[topic], places[other], std::pow(similarity / neighbours[topic][0].similarity, 4.0F)});
      sum += edges.back().strength;
    }
    for (MapEdge& edge : std::span(edges).subspan(first)) edge.strength /= std::max(sum, 1.0F);
  }
  MapPoints points = embed(mapped.size(), edges);
  spread_over_square(points.x);
  spread_over_square(points.y);

  constexpr double kCoveredArea = 0.17;
  constexpr double kSmallestRadius = 0.003;
  std::vector<Disc> discs;
  for (std::size_t place = 0; place < mapped.size(); ++place) {
    const double radius = std::sqrt(kCoveredArea * shares[mapped[place]] / std::numbers::pi);
    // Topics that are all alike end on one point, from which no push has a direction.
    const auto angle = static_cast<double>(place);
    discs.push_back({.x = points.x[place] + (kSmallestRadius * std::cos(angle)),
                     .y = points.y[place] + (kSmallestRadius * std::sin(angle)),
                     .radius = std::max(radius, kSmallestRadius)});
  }
  nudge_apart(discs);
  std::vector<Disc> by_topic(shares.size());
  for (std::size_t place = 0; place < mapped.size(); ++place) by_topic[mapped[place]] = discs[place];
  return by_topic;
}

}  // namespace lyre
