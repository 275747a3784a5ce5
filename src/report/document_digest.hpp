#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/run_documents.hpp"
#include "report/report.hpp"

namespace lyre {

/// A run's place on a page.
struct PageShare {
  std::size_t runs = 1;  ///< That share the page's room.
  bool is_first = true;  ///< The page opens on it.
};

/// What the page shows of a run's documents, as keys of its JSON; "warnings" are for the user alone.
nlohmann::json digest_documents(const RunFolder& folder, const RunDocuments& documents, const Model& model,
                                const ReportOptions& options, PageShare share, int threads);

}  // namespace lyre
