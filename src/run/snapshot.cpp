#include "run/snapshot.hpp"

#include "store/checkpoint_parts.hpp"
#include "store/em_parts.hpp"

namespace lyre {

Snapshot::Snapshot(Trainer& trainer) {
  if (trainer.type() == ModelType::kPlsi) {
    trainer.visit_owned_rows({}, [&](std::span<const WordId> words, const ExpectedRows& rows) {
      expected.push_back({.words = {words.begin(), words.end()}, .rows = rows.clone()});
    });
  }
  state = trainer.state();
}

PartRecord Snapshot::write_part(const std::filesystem::path& path, const Shard& shard) const {
  if (!state.em) return write_state_part(path, shard, state.assignments);
  return write_em_part(path, shard.first_document, state.em->documents, expected, state.em->table.totals);
}

}  // namespace lyre
