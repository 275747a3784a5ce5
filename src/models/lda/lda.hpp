#pragma once

#include <optional>
#include <utility>

#include "models/lda/document_priors.hpp"
#include "models/registry.hpp"

namespace lyre {

/// Latent Dirichlet allocation, by collapsed Gibbs sampling.
ModelType lda_model();

/// A topic for each token. Every count follows from these.
class LdaState final : public DocumentState {
 public:
  explicit LdaState(Assignments assignments) : assignments_(std::move(assignments)) {}

  [[nodiscard]] const Assignments& assignments() const { return assignments_; }

  void write_part(SectionWriter& file, const Shard& shard, const OwnedTable& table,
                  int threads) const override;
  void count_tokens(const Shard& shard, std::size_t document, std::span<float> tokens) const override;
  void append_row(DocumentTopicTable& table, std::string& text, std::string_view id, const Shard& shard,
                  std::size_t document) const override;

 private:
  [[nodiscard]] std::span<const Topic> of(const Shard& shard, std::size_t document) const {
    return std::span(assignments_).subspan(shard.offsets[document], shard.length(document));
  }

  Assignments assignments_;
};

/// Throws an InputError if the state is another model's.
const Assignments& assignments_of(const ChainState& state);

StartedMethod start_gibbs(const Problem& problem, std::optional<ChainState> resumed);
/// The same with an alpha for each document, of which a stated model.alpha is only the start. A note is for
/// the log.
StartedMethod start_gibbs_with(const Problem& problem, std::optional<ChainState> resumed,
                               std::unique_ptr<DocumentPriors> own_priors, std::string note);
Forecast forecast_gibbs(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                        const JobShape& job);

}  // namespace lyre
