#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/document_cards.hpp"
#include "run/progress.hpp"

namespace lyre {

struct ReportOptions {
  std::vector<std::filesystem::path> folders;  ///< Of runs, or of sweeps.
  CorpusPlace corpus{};
  std::vector<std::string> by{};  ///< As for `lyre effects`: a regression, beside that on each column alone.
  std::string cluster{};
  std::string dates = "auto";        ///< Or dmy or mdy.
  std::vector<std::string> names{};  ///< Of the topics, in place of topic-names.tsv.
};

/// The runs that the page will show.
std::vector<std::filesystem::path> runs_of_report(const ReportOptions& options);

/// One HTML page that needs no other file. A run that has no model yet shows only its trace, and one that has
/// lost its checkpoint shows no documents.
std::string report_page(const ReportOptions& options, int threads, Progress& progress);

}  // namespace lyre
