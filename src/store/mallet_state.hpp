#pragma once

#include <cstdint>
#include <filesystem>

#include "store/checkpoint_folder.hpp"

namespace lyre {

enum class WordNumbering : std::uint8_t {
  kFirstAppearance,  ///< As MALLET's importer numbers them, which its --input-state demands.
  kVocabulary,       ///< As in the model.
};

/// The three lines that a state begins with.
std::string mallet_state_header(const Priors& priors);

/// Writes a checkpoint in the layout of MALLET's --output-state, a block of documents at a time.
void write_mallet_state(const CheckpointFolder& folder, const Manifest& manifest, WordNumbering numbering,
                        const std::filesystem::path& output);

}  // namespace lyre
