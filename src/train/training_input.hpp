#pragma once

#include <optional>

#include "config/config.hpp"
#include "core/row_source.hpp"
#include "corpus/spellings.hpp"
#include "covariates/design.hpp"
#include "gpu/warm_up.hpp"
#include "train/callbacks.hpp"
#include "train/held_out_set.hpp"

namespace lyre {

/// All that a job reads before it trains. Runs that differ only in their number of topics, their priors and
/// their `train` section can share it, and on one rank at the same time. Every call that is not const is
/// collective.
class TrainingInput {
 public:
  TrainingInput(Communicator& world, const Config& config, const Callbacks& callbacks);
  TrainingInput(const TrainingInput&) = delete;
  TrainingInput& operator=(const TrainingInput&) = delete;
  TrainingInput(TrainingInput&&) = delete;
  TrainingInput& operator=(TrainingInput&&) = delete;
  ~TrainingInput();

  /// What is trained on, with no tokens in held-out documents. Its frequencies include the fixed counts.
  /// Its vocabulary has been moved to spellings().
  [[nodiscard]] const Corpus& corpus() const { return corpus_; }
  [[nodiscard]] const Spellings& spellings() const { return spellings_; }
  [[nodiscard]] const Design& design() const { return design_; }
  /// What tells this input from another, in a checkpoint.
  [[nodiscard]] const RunIdentity& traits() const { return traits_; }
  [[nodiscard]] double seconds() const { return seconds_; }
  /// Each rank's share of the tokens.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }
  /// Null if there is none.
  [[nodiscard]] HeldOutSet* held_out() { return held_out_ ? &*held_out_ : nullptr; }
  /// Of seed words or of an earlier model, if there are any: see FixedCounts.
  [[nodiscard]] const RowSource& fixed_counts() const { return fixed_counts_; }

  /// The settings to train with: a continued model keeps its priors where none are given, and needs no
  /// warm-up. Throws an InputError if the number of topics does not suit the fixed counts.
  [[nodiscard]] Config adapted(Config config) const;

  /// Visits the shard and its ids, with a held-out share in its places.
  void visit_whole(const std::function<void(const Corpus&)>& visit) const;

 private:
  void load_to_continue(Communicator& world, const Config& config, int threads);
  void read_seed_words(const Config& config, const Callbacks& callbacks);
  /// Adds them to the frequencies, and describes them.
  std::string count_fixed_tokens();

  GpuWarmUp warm_up_;
  Corpus corpus_;
  Spellings spellings_;
  Design design_;
  RunIdentity traits_;
  double seconds_ = 0;
  std::vector<double> shares_;
  std::optional<HeldOutSet> held_out_;
  RowSource fixed_counts_;
  std::optional<Priors> earlier_priors_;
  std::size_t seeded_topics_ = 0;
};

}  // namespace lyre
