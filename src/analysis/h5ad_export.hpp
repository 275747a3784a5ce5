#pragma once

#include <filesystem>

#include "inference/model.hpp"
#include "store/run_folder.hpp"

namespace lyre {

/// AnnData with no matrix: documents are obs and words are var. It is made in memory.
void write_h5ad(const Model& model, const RunFolder& run, int threads, const std::filesystem::path& output);

}  // namespace lyre
