#pragma once

#include <filesystem>

#include "comm/communicator.hpp"
#include "config/config.hpp"
#include "corpus/corpus.hpp"
#include "store/checkpoint_records.hpp"

// Traits are stored in checkpoints and compared as text, so the spelling of one never changes. A trait that
// only one side has is not compared, which lets later releases add some.

namespace lyre {

std::string schedule_name(ScheduleKind schedule);

/// The settings that a run cannot change as it goes.
RunIdentity settings_identity(const Config& config);

/// What tells its corpus from another. Collective.
RunIdentity corpus_identity(Communicator& world, const Corpus& corpus);

/// Throws an InputError that names each trait in which the two differ.
void refuse_other_run(const std::filesystem::path& folder, const RunIdentity& stored,
                      const RunIdentity& wanted);

}  // namespace lyre
