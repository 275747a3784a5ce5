#include "analysis/run_documents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/metadata.hpp"
#include "analysis/new_documents.hpp"
#include "core/held_out.hpp"
#include "inference/inference.hpp"
#include "run/checkpointer.hpp"

namespace lyre {

namespace {

Manifest newest_checkpoint(Communicator& world, const RunFolder& folder) {
  world.agree([&] { folder.require_run(); });
  Progress progress(world.is_root());
  Checkpointer checkpointer(world, folder.checkpoints(), progress);
  checkpointer.open();
  return checkpointer.newest_whole();
}

}  // namespace

RunDocuments::RunDocuments(const RunFolder& folder) : folder_(folder.checkpoints()) {
  Communicator alone = Communicator::alone();
  manifest_ = newest_checkpoint(alone, folder);
}

RunDocuments::RunDocuments(Communicator& world, const RunFolder& folder)
    : folder_(folder.checkpoints()), manifest_(newest_checkpoint(world, folder)) {}

std::uint64_t RunDocuments::size() const {
  const PartRecord& last = manifest_.corpus.parts.back();
  return last.first_document + last.documents;
}

void RunDocuments::visit_words(const Model& model,
                               const std::function<void(const Shard&, const StringTable&)>& visit) const {
  visit_words(model, {},
              [&](const Shard& shard, const StringTable& ids, int /*thread*/) { visit(shard, ids); });
}

void RunDocuments::visit_words(const Model& model, Visitors visitors, const BlockVisitor& visit) const {
  if (folder_.read_vocabulary(manifest_.corpus) != model.vocabulary ||
      manifest_.priors.topics() != model.weights.topics() ||
      model_name(manifest_.identity) != model.type->name) {
    throw InputError(
        fmt::format("{}: is not of the same run as the model beside it", folder_.path().string()));
  }
  if (model.design.empty()) {
    visit_stored_corpus(folder_, manifest_.corpus, model.vocabulary.size(), visitors, visit);
    return;
  }
  const RunFolder run(folder_.path().parent_path());
  const std::vector<MetadataColumn> metadata = read_metadata(run.document_metadata(), size());
  std::vector<std::string> names(metadata.size());
  std::ranges::transform(metadata, names.begin(), &MetadataColumn::name);
  std::vector<const StringTable*> columns;
  for (const std::string& name : model.design.columns())
    columns.push_back(&metadata[place_of_column(names, name)].values);
  visit_stored_corpus(folder_, manifest_.corpus, model.vocabulary.size(), visitors,
                      [&](Shard shard, const StringTable& ids, int thread) {
                        const auto cell = [&](std::size_t document, std::size_t term) {
                          require_own_row(run, metadata[0], shard.first_document + document, ids[document]);
                          return (*columns[term])[shard.first_document + document];
                        };
                        std::uint64_t incomplete = 0;  // Training has told of them.
                        shard.features = model.design.encode(shard.documents(), cell, incomplete);
                        visit(shard, ids, thread);
                      });
}

void RunDocuments::visit_fitted(const Model& model, int threads,
                                const std::function<void(const FittedDocument&)>& visit) const {
  const bool trained_with_model = manifest_.iteration == model.iteration;
  const double inferred_share = trained_with_model ? held_out_share(manifest_.identity) : 1;
  const Priors trained_priors = model.type->fitted_priors(model.weights.priors());
  const StateReader read_state = model.type->open_state(folder_, manifest_);
  std::vector<float> counted(trained_priors.topics());
  Inference inference(model.weights, as_in_training({.threads = threads}, model));
  visit_words(model, [&](Shard kept, const StringTable& ids) {
    Shard inferred = take_held_out(kept, inferred_share);
    drop_unseen_words(inferred, model.frequencies);
    const auto state = trained_with_model ? read_state(kept) : nullptr;
    const auto trained = [&](std::size_t document) {
      state->count_tokens(kept, document, counted);
      return std::span<const float>(counted);
    };
    const auto fitted = [&](std::size_t document, const Shard& shard, std::span<const float> tokens,
                            const Priors& priors) {
      const Priors own = shard.features.empty() ? Priors() : priors.given(shard.features.row(document));
      visit({.number = shard.first_document + document,
             .id = ids[document],
             .words = shard.document(document),
             .tokens = tokens,
             .priors = shard.features.empty() ? &priors : &own});
    };
    if (trained_with_model && inferred.tokens() == 0) {
      for (std::size_t document = 0; document < kept.documents(); ++document) {
        fitted(document, kept, trained(document), trained_priors);
      }
      return;
    }
    inference.visit_documents({&inferred}, [&](std::size_t document, std::span<const float> tokens) {
      if (kept.length(document) == 0) {
        fitted(document, inferred, tokens, model.weights.priors());
      } else {
        fitted(document, kept, trained(document), trained_priors);
      }
    });
  });
}

}  // namespace lyre
