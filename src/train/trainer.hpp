#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "core/count_rows.hpp"
#include "core/priors.hpp"
#include "core/row_source.hpp"
#include "core/shard.hpp"
#include "train/likelihood.hpp"
#include "train/options.hpp"
#include "train/table.hpp"

namespace lyre {

/// One row of the trace; the same on every rank.
struct IterationReport {
  std::uint64_t iteration = 0;
  double train_seconds = 0;  ///< Cumulative.
  double tokens_per_second = 0;
  double compute_seconds = 0;
  double wait_seconds = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t model_nonzeros = 0;
  std::optional<Likelihood> likelihood;
  std::optional<double> perplexity{};  ///< Of held-out documents, filled by whoever has them.
};

/// What PLSI has in place of assignments: the tokens that it expects in each topic.
struct EmState {
  ExpectedRows documents;  ///< Of this rank's shard.
  EmTable table;           ///< Trainer::state() leaves its rows to Trainer::visit_owned_rows().
};

/// All that a chain needs to go on from the end of an iteration.
struct ChainState {
  std::uint64_t iteration = 0;
  double train_seconds = 0;
  Priors priors;            ///< As stated or learned, never as eased by the warm-up.
  Assignments assignments;  ///< Of this rank's shard.
  std::shared_ptr<const EmState> em{};
};

/// Where a job samples; the same on every rank.
struct Placement {
  int threads = 1;  ///< The most that any rank has.
  bool uses_gpu = false;
  std::vector<std::string> notes;     ///< What was chosen, a line each.
  std::vector<std::string> warnings;  ///< Such as threads bound to too few cores.
};

/// How many threads this rank runs: as stated, or its share of the cores that it may use. Collective.
int choose_threads(Communicator& world, std::optional<int> stated);

class Method;

/// Fits one model over the ranks of a job. Every call is collective unless it is const.
class Trainer {
 public:
  /// `frequencies` has each word's tokens in the whole corpus. It and the shard outlive the trainer.
  /// Any `fixed` counts are among the frequencies, and stay in the table: see FixedCounts.
  Trainer(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
          const ModelOptions& model, const TrainOptions& options, std::optional<ChainState> resumed = {},
          const RowSource& fixed = {});
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  Trainer(Trainer&&) = delete;
  Trainer& operator=(Trainer&&) = delete;
  ~Trainer();

  /// Works through every token once.
  IterationReport step(bool evaluate);
  /// Of the chain as it stands.
  Likelihood likelihood();

  [[nodiscard]] ModelType type() const { return type_; }
  [[nodiscard]] std::uint64_t iteration() const { return iteration_; }
  [[nodiscard]] const Priors& priors() const;
  [[nodiscard]] const Placement& placement() const;
  [[nodiscard]] ChainState state() const;
  /// The tokens in each topic: the same on every rank, and whole numbers for LDA.
  [[nodiscard]] std::vector<double> totals() const;
  [[nodiscard]] std::uint64_t peak_device_bytes() const;  ///< This rank's.

  /// Calls visit(words, rows) for each slice of the word-topic table that this rank owns. Over all ranks,
  /// each word that occurs is visited once. LDA calls `counts` and PLSI `expected`.
  void visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& expected = {});

 private:
  Communicator* world_;
  ModelType type_;
  std::uint64_t tokens_ = 0;  ///< In the whole corpus.
  std::uint64_t iteration_ = 0;
  double train_seconds_ = 0;
  std::unique_ptr<Method> method_;
};

}  // namespace lyre
