#pragma once

#include <cstdint>

#include "config/config.hpp"
#include "store/checkpoint_records.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// When a run ends, and which of its samples the model is the mean of. Every rank sees the same reports, and
/// so comes to the same end.
class StoppingRule {
 public:
  /// Throws an InputError if the settings ask for a rule that has nothing to go by.
  explicit StoppingRule(const Config& config);

  /// Goes on from a checkpoint. Throws an InputError if the average needs samples that it has not kept.
  void resume(std::uint64_t iteration, const Course& saved);
  /// Returns true if the run has levelled off with this iteration.
  bool observe(const IterationReport& report);

  /// A run that levels off goes on for as long as its average needs.
  [[nodiscard]] std::uint64_t last_iteration() const;
  [[nodiscard]] bool is_cut_short() const { return last_iteration() < options_->iterations; }
  /// How many samples the average holds once this iteration is done; 0 if the model is just the last one.
  [[nodiscard]] std::uint64_t samples_through(std::uint64_t iteration) const;
  /// What a checkpoint of this iteration must keep.
  [[nodiscard]] Course course(std::uint64_t iteration) const;

 private:
  const TrainOptions* options_;
  Judging judging_;
  Course course_;
  std::uint64_t resumed_at_ = 0;
};

}  // namespace lyre
