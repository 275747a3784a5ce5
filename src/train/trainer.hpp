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
#include "core/options.hpp"
#include "core/priors.hpp"
#include "core/row_source.hpp"
#include "core/shard.hpp"
#include "models/registry.hpp"
#include "schedule/table.hpp"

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
  std::uint64_t tokens_sampled = 0;
  double staleness = 0;  ///< See SweepReport; the mean over the tokens sampled.
  int slowest_rank = 0;  ///< The one that would take longest over its whole shard.
  std::vector<double> rank_waits{};
};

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

  [[nodiscard]] const ModelType& type() const { return *type_; }
  [[nodiscard]] std::uint64_t iteration() const { return iteration_; }
  [[nodiscard]] const Priors& priors() const;
  [[nodiscard]] const Placement& placement() const;
  [[nodiscard]] ChainState state() const;
  /// The tokens in each topic, the same on every rank.
  [[nodiscard]] std::vector<double> totals() const;
  [[nodiscard]] std::uint64_t peak_device_bytes() const;  ///< This rank's.

  /// Calls visit(words, rows) for each slice of the word-topic table that this rank owns. Over all ranks,
  /// each word that occurs is visited once. A model that assigns tokens calls `counts`, and others
  /// `expected`.
  void visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& expected = {});

 private:
  Communicator* world_;
  const ModelType* type_ = nullptr;
  std::uint64_t own_tokens_ = 0;
  std::uint64_t iteration_ = 0;
  double train_seconds_ = 0;
  std::unique_ptr<Method> method_;
};

}  // namespace lyre
