#pragma once

#include <filesystem>

#include "config/config.hpp"
#include "store/checkpoint_records.hpp"

// Traits are stored in checkpoints and compared as text, so the spelling of one never changes. A trait that
// only one side has is not compared, which lets later releases add some.

namespace lyre {

/// The settings that a run cannot change as it goes.
RunIdentity settings_identity(const Config& config);

/// By which release's rules the corpus is read and its text prepared. A run keeps those that it began with.
Trait reading_trait(const CorpusOptions& corpus);
bool reads_as_release_1(const RunIdentity& stored);

/// Throws an InputError that names each trait in which the two differ.
void refuse_other_run(const std::filesystem::path& folder, const RunIdentity& stored,
                      const RunIdentity& wanted);

}  // namespace lyre
