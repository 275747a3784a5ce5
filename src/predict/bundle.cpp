#include "predict/bundle.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace lyre::predict {
namespace {

constexpr double kLeastReach = 0.01;
constexpr double kReachGrowth = 1.2;
constexpr double kReachShrinkage = 0.6;
/// The model is solved until its own gap is this share of the whole one.
constexpr double kDualSlack = 0.02;
constexpr std::size_t kMostDualMoves = 1000;

/// The order of the sum is fixed, since every rank must come to the same bits.
double plane_dot(std::span<const float> left, std::span<const float> right) {
  constexpr std::size_t kLanes = 16;
  constexpr std::size_t kRun = 64 * kLanes;
  const std::size_t whole = left.size() / kLanes * kLanes;
  double sum = 0;
  for (std::size_t first = 0; first < whole; first += kRun) {
    float lanes[kLanes] = {};
    for (std::size_t at = first; at < std::min(first + kRun, whole); at += kLanes) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += left[at + lane] * right[at + lane];
    }
    for (const float lane : lanes) sum += lane;
  }
  for (std::size_t at = whole; at < left.size(); ++at) sum += double{left[at]} * right[at];
  return sum;
}

/// to = keep to + add from
void blend(std::span<float> to, double keep, std::span<const float> from, double add) {
  const auto to_factor = static_cast<float>(keep);
  const auto from_factor = static_cast<float>(add);
  for (std::size_t at = 0; at < to.size(); ++at) to[at] = (to_factor * to[at]) + (from_factor * from[at]);
}

}  // namespace

Bundle::Bundle(std::span<const float> start, double lambda)
    : lambda_(lambda),
      planes_(2, {.slope = std::vector<float>(start.size())}),
      gram_(kMostPlanes * kMostPlanes),
      probe_(start.begin(), start.end()),
      best_(probe_),
      direction_(start.size()) {
  planes_[0].share = 1;  // The plane at zero.
}

void Bundle::step(double risk) {
  Plane& plane = planes_[newest_];
  plane.offset = risk - plane_dot(plane.slope, probe_);
  plane.last_used = ++steps_;
  for (std::size_t other = 0; other < planes_.size(); ++other) {
    gram(newest_, other) = gram(other, newest_) = plane_dot(plane.slope, planes_[other].slope) / lambda_;
  }
  judge_probe(risk + (lambda_ / 2 * plane_dot(probe_, probe_)));
  solve_dual();
  move_probe();
  make_room();
}

void Bundle::judge_probe(double objective) {
  if (objective >= upper_) {
    reach_ = std::max(reach_ * kReachShrinkage, kLeastReach);
    return;
  }
  upper_ = objective;
  best_ = probe_;
  const bool still_falling =
      plane_dot(planes_[newest_].slope, direction_) + (lambda_ * plane_dot(probe_, direction_)) < 0;
  if (still_falling) reach_ = std::min(reach_ * kReachGrowth, 1.0);
}

// Maximises offsets' shares - shares' gram shares / 2. Each move shifts share to the plane that is highest at
// the model's minimiser, from the one that gains most by it. Any shares give a true bound.
void Bundle::solve_dual() {
  const std::size_t count = planes_.size();
  std::array<double, kMostPlanes> heights{};
  for (std::size_t plane = 0; plane < count; ++plane) {
    heights[plane] = planes_[plane].offset;
    for (std::size_t other = 0; other < count; ++other) {
      heights[plane] -= gram(plane, other) * planes_[other].share;
    }
  }
  for (std::size_t move = 0; move < kMostDualMoves; ++move) {
    const std::size_t to = std::max_element(heights.begin(), heights.begin() + count) - heights.begin();
    std::size_t from = to;
    double gap = 0;
    double best_gain = 0;
    double shift = 0;
    for (std::size_t plane = 0; plane < count; ++plane) {
      const double share = planes_[plane].share;
      if (share == 0) continue;
      const double rise = heights[to] - heights[plane];
      const double curvature = gram(to, to) + gram(plane, plane) - (2 * gram(to, plane));
      const double amount = rise >= curvature * share ? share : rise / curvature;
      const double gain = amount * (rise - (curvature * amount / 2));
      gap += share * rise;
      if (gain > best_gain) std::tie(best_gain, from, shift) = std::tuple(gain, plane, amount);
    }
    if (from == to || (move > 0 && gap <= kDualSlack * (upper_ - lower_))) return;
    planes_[to].share += shift;
    planes_[from].share -= shift;
    for (std::size_t plane = 0; plane < count; ++plane) {
      heights[plane] -= shift * (gram(to, plane) - gram(from, plane));
    }
  }
}

void Bundle::move_probe() {
  std::vector<float>& minimiser = direction_;
  std::ranges::fill(minimiser, 0);
  double offset = 0;
  for (Plane& plane : planes_) {
    if (plane.share == 0) continue;
    blend(minimiser, 1, plane.slope, -plane.share / lambda_);
    offset += plane.share * plane.offset;
    plane.last_used = steps_;
  }
  lower_ = std::max(lower_, offset - (lambda_ / 2 * plane_dot(minimiser, minimiser)));
  blend(direction_, 1, best_, -1);
  probe_ = best_;
  blend(probe_, 1, direction_, reach_);
}

// The plane of least use gives up its place. If it has a share, it is first merged into the next least, which
// leaves the bound as it is.
void Bundle::make_room() {
  if (planes_.size() < kMostPlanes) {
    newest_ = planes_.size();
    planes_.push_back({.slope = std::vector<float>(best_.size())});
    return;
  }
  std::array<std::size_t, kMostPlanes> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + 2, {}, [this](std::size_t plane) {
    return std::tuple(planes_[plane].share, planes_[plane].last_used, plane);
  });
  newest_ = order[0];
  Plane& leaving = planes_[newest_];
  if (leaving.share == 0) return;
  const std::size_t kept = order[1];
  Plane& merged = planes_[kept];
  const double part = leaving.share / (leaving.share + merged.share);
  blend(merged.slope, 1 - part, leaving.slope, part);
  merged.offset += part * (leaving.offset - merged.offset);
  merged.share += leaving.share;
  leaving.share = 0;
  for (std::size_t other = 0; other < kMostPlanes; ++other) {
    gram(kept, other) += part * (gram(newest_, other) - gram(kept, other));
  }
  for (std::size_t other = 0; other < kMostPlanes; ++other) {
    gram(other, kept) += part * (gram(other, newest_) - gram(other, kept));
  }
}

}  // namespace lyre::predict
