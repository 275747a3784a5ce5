#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace lyre {

struct ComparisonOptions {
  /// With neither list, levels are chosen from the runs.
  std::vector<double> likelihoods;
  std::vector<double> perplexities;
  /// One row for the runs that share a schedule with its settings, ranks, threads and device.
  bool median = false;
};

struct Comparison {
  /// Tab-separated: for each level and run, the first evaluated iteration that reached it and the time to it.
  std::string table;
  std::vector<std::string> warnings;
};

/// Unfinished runs count as far as they have come.
Comparison compare_runs(std::span<const std::filesystem::path> folders, const ComparisonOptions& options);

}  // namespace lyre
