#include "models/plsi/plsi.hpp"

#include <algorithm>

#include "lyre/error.hpp"
#include "models/plsi/em_parts.hpp"

namespace lyre {
namespace {

void check_plsi(const ModelOptions& model, const TrainOptions& options, bool has_fixed_counts) {
  if (!(options.tempering > 0 && options.tempering <= 1)) {
    throw InputError("train.tempering must be above 0 and at most 1");
  }
  if (!model.covariates.empty()) throw InputError("model.covariates needs model.type=lda");
  if (has_fixed_counts) throw InputError("model.seed_words and model.continue_from need model.type=lda");
  if (options.average_last != 1) {
    throw InputError(
        "train.average_last needs model.type=lda: PLSI draws no samples, so it has none to average");
  }
}

/// PLSI is fitted without priors, and has them only to smooth it for new documents.
Priors without_priors(Priors priors) {
  std::ranges::fill(priors.alpha, kMinPrior);
  priors.beta = kMinPrior;
  return priors;
}

/// The words' rows are read once a schedule knows which it needs.
StateReader open_plsi_state(const CheckpointFolder& folder, const Manifest& manifest) {
  return [reader = EmReader(folder, manifest)](const Shard& shard) {
    return std::make_shared<const PlsiState>(
        EmState{.documents = reader.documents(shard.first_document, shard.documents()),
                .table = {.totals = reader.totals(),
                          .rows = [reader](std::span<const WordId> words) { return reader.words(words); }}});
  };
}

}  // namespace

ModelType plsi_model() {
  return {.name = "plsi",
          .title = "PLSI",
          .assigns_tokens = false,
          .checkpoints_table = true,
          .updates = Updates::kNextIteration,
          .part_kind = kEmPartKind,
          // EM's figures stand still until its topics have parted. They have no noise, so one look will do.
          .judging = {.unjudged_iterations = 20, .patience = 10},
          .check = check_plsi,
          .start = start_em,
          .fitted_priors = without_priors,
          .open_state = open_plsi_state,
          .forecast = forecast_em};
}

void PlsiState::write_part(SectionWriter& file, const Shard& /*shard*/, const OwnedTable& table,
                           int /*threads*/) const {
  write_em_part(file, expected_.documents, table.expected, table.totals);
}

void PlsiState::count_tokens(const Shard& /*shard*/, std::size_t document, std::span<float> tokens) const {
  std::ranges::copy(expected_.documents.row(document), tokens.begin());
}

void PlsiState::append_row(DocumentTopicTable& table, std::string& text, std::string_view id,
                           const Shard& shard, std::size_t document) const {
  table.append_row(text, id, shard.length(document), expected_.documents.row(document));
}

const EmState& em_state_of(const ChainState& state) {
  const auto* const documents = dynamic_cast<const PlsiState*>(state.documents.get());
  if (documents == nullptr) throw InputError("the saved state is not one of PLSI");
  return documents->expected();
}

}  // namespace lyre
