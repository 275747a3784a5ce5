#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "run/progress.hpp"

namespace lyre {

/// Exactly one of `query`, `like` and `queries` is given.
struct SearchOptions {
  std::filesystem::path run;
  std::optional<std::string> query{};
  std::optional<std::string> like{};  ///< A document's id.
  std::filesystem::path queries{};    ///< A file with a query on each line.
  std::uint64_t top = 10;             ///< 0 lists every document.
  double blend = 0.3;                 ///< The weight of topics; the rest is that of words.
};

/// Ranks a run's documents, and passes on the table that docs/search.md describes, in pieces. It reads the
/// run's own copy of its corpus, and holds only the best documents so far.
void search_run(const SearchOptions& options, int threads, Progress& progress,
                const std::function<void(std::string_view)>& write);

}  // namespace lyre
