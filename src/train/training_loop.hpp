#pragma once

#include <functional>
#include <optional>

#include "config/config.hpp"
#include "train/callbacks.hpp"
#include "train/stopping_rule.hpp"
#include "train/trainer.hpp"
#include "train/training_input.hpp"

namespace lyre {

/// Refuses what needs no corpus to be refused, and returns when the run is to end. The config outlives the
/// result. Collective, with agreed errors.
StoppingRule accept_settings(Communicator& world, const Config& config);

/// The one loop: it steps a trainer, scores held-out documents, sums samples and stops, all in memory. A
/// run's folder, Python and the C++ library are its clients. Every call that is not const is collective.
class TrainingLoop {
 public:
  /// All but the last two arguments outlive it. Refuses a job that cannot fit in memory.
  TrainingLoop(Communicator& world, const Config& config, TrainingInput& input, StoppingRule& rule,
               Callbacks callbacks, std::optional<ChainState> resumed = {});

  /// Asks `go_on` after each iteration but the last, and returns false if it said no. It must give every rank
  /// the same answer.
  bool run(const std::function<bool(const IterationReport&)>& go_on);

  [[nodiscard]] Trainer& trainer() { return *trainer_; }
  /// Of the held-out documents, if there are any.
  std::optional<double> perplexity();
  /// Those that train.average_last has asked for so far. A client that resumes puts back what it stored.
  [[nodiscard]] OwnedTable& samples() { return samples_; }
  /// The model's table: the sum of those samples, or else the last.
  OwnedTable take_table();

 private:
  const TrainOptions* options_;
  TrainingInput* input_;
  StoppingRule* rule_;
  Callbacks callbacks_;
  std::optional<Trainer> trainer_;
  OwnedTable samples_;
};

}  // namespace lyre
