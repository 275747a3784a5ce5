#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace lyre {

/// One HTML page that needs no other file. A run that has no model yet shows only its trace, and one that has
/// lost its checkpoint shows no documents. Notes go to standard error.
std::string report_page(std::span<const std::filesystem::path> runs, int threads);

}  // namespace lyre
