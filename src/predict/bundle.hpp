#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace lyre::predict {

/// Minimises J(w) = lambda / 2 |w|^2 + R(w), for a convex risk R that is never negative, by the bundle method
/// of Teo, Smola, Vishwanathan and Le (2007).
///
/// Each gradient of R gives a plane that lies below R. With the highest of the planes in R's place the
/// problem is small, and its minimum is a lower bound on J's. The least J that has been seen is an upper one.
///
/// That model's minimiser swings widely, so the next plane is taken only part of the way to it from the best
/// point. The part adapts to what the last plane showed, where a line search would need further exchanges
/// among the ranks.
class Bundle {
 public:
  Bundle(std::span<const float> start, double lambda);

  /// Where the next plane is wanted.
  [[nodiscard]] std::span<const float> probe() const { return probe_; }
  /// Room for R's gradient there, to be filled before step().
  [[nodiscard]] std::span<float> gradient() { return planes_[newest_].slope; }
  /// Takes the plane through R at the probe, and moves the probe.
  void step(double risk);

  [[nodiscard]] std::span<const float> best() const { return best_; }
  [[nodiscard]] double upper_bound() const { return upper_; }
  [[nodiscard]] double lower_bound() const { return lower_; }

 private:
  static constexpr std::size_t kMostPlanes = 64;

  struct Plane {
    std::vector<float> slope;
    double offset = 0;
    double share = 0;  ///< In the model's dual. The shares add up to 1.
    std::uint64_t last_used = 0;
  };

  [[nodiscard]] double& gram(std::size_t row, std::size_t column) {
    return gram_[(row * kMostPlanes) + column];
  }
  void judge_probe(double objective);
  void solve_dual();
  void move_probe();
  void make_room();

  double lambda_;
  std::vector<Plane> planes_;
  std::size_t newest_ = 1;
  std::vector<double> gram_;  ///< The products of the slopes, over lambda.
  std::vector<float> probe_;
  std::vector<float> best_;
  std::vector<float> direction_;  ///< From the best point to the model's minimiser.
  double reach_ = 0.1;            ///< How far along it the probe is.
  double upper_ = std::numeric_limits<double>::infinity();
  double lower_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace lyre::predict
