#include "models/lda/lda.hpp"

#include <algorithm>

#include "lyre/error.hpp"
#include "store/checkpoint_parts.hpp"

namespace lyre {
namespace {

void check_lda(const ModelOptions& /*model*/, const TrainOptions& options, bool /*has_fixed_counts*/) {
  if (options.tempering != 1) throw InputError("train.tempering is for EM, so it needs model.type=plsi");
}

StateReader open_lda_state(const CheckpointFolder& folder, const Manifest& manifest) {
  return [reader = std::make_shared<AssignmentReader>(folder, manifest)](const Shard& shard) {
    return std::make_shared<const LdaState>(reader->read(shard));
  };
}

}  // namespace

ModelType lda_model() {
  return {
      .name = "lda",
      .title = "LDA",
      .assigns_tokens = true,
      .checkpoints_table = false,
      .updates = Updates::kInPlace,
      .part_kind = kAssignmentsKind,
      // Until the warm-up is over and the priors have been learned, the figures say nothing of convergence.
      .judging = {.unjudged_iterations = 50, .patience = 50},
      .check = check_lda,
      .start = start_gibbs,
      .fitted_priors = [](Priors priors) { return priors; },
      .open_state = open_lda_state,
      .forecast = forecast_gibbs};
}

void LdaState::write_part(SectionWriter& file, const Shard& shard, const OwnedTable& /*table*/,
                          int threads) const {
  write_state_part(file, shard, assignments_, threads);
}

void LdaState::count_tokens(const Shard& shard, std::size_t document, std::span<float> tokens) const {
  std::ranges::fill(tokens, 0.0F);
  for (const Topic topic : of(shard, document)) ++tokens[topic];
}

void LdaState::append_row(DocumentTopicTable& table, std::string& text, std::string_view id,
                          const Shard& shard, std::size_t document) const {
  table.append_row(text, id, of(shard, document));
}

const Assignments& assignments_of(const ChainState& state) {
  const auto* const documents = dynamic_cast<const LdaState*>(state.documents.get());
  if (documents == nullptr) throw InputError("the saved state is not one of LDA");
  return documents->assignments();
}

}  // namespace lyre
