#pragma once

#include <optional>
#include <utility>

#include "models/registry.hpp"

namespace lyre {

/// Probabilistic latent semantic indexing, by tempered EM.
ModelType plsi_model();

/// What PLSI has in place of assignments: the tokens that it expects in each topic.
struct EmState {
  ExpectedRows documents;  ///< Of this rank's shard.
  EmTable table;           ///< A trainer's state leaves its rows to Trainer::visit_owned_rows().
};

class PlsiState final : public DocumentState {
 public:
  explicit PlsiState(EmState expected) : expected_(std::move(expected)) {}

  [[nodiscard]] const EmState& expected() const { return expected_; }

  void write_part(SectionWriter& file, const Shard& shard, const OwnedTable& table,
                  int threads) const override;
  void count_tokens(const Shard& shard, std::size_t document, std::span<float> tokens) const override;
  void append_row(DocumentTopicTable& table, std::string& text, std::string_view id, const Shard& shard,
                  std::size_t document) const override;

 private:
  EmState expected_;
};

/// Throws an InputError if the state is another model's.
const EmState& em_state_of(const ChainState& state);

StartedMethod start_em(const Problem& problem, std::optional<ChainState> resumed);
Forecast forecast_em(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                     const JobShape& job);

}  // namespace lyre
