#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/run_documents.hpp"
#include "report/grouping.hpp"

namespace lyre {

/// What the report keeps of a run's documents.
struct DocumentDigest {
  struct Example {
    DocumentId document;
    double share;
  };
  struct Card {
    std::string id;
    std::size_t length = 0;
    std::string words;                  ///< The first few of a text, or the commonest of a bag.
    std::vector<std::string> metadata;  ///< A value for each of metadata_names.
  };
  /// Topics by one column of metadata. Documents with no tokens or no value are left out.
  struct Breakdown {
    std::string name;
    Grouping grouping;
    std::vector<std::uint64_t> documents;     ///< In each group.
    std::vector<std::vector<double>> shares;  ///< For each group, its documents' mean proportions.
  };

  std::vector<std::vector<Example>> examples;  ///< For each topic, the best first.
  std::map<DocumentId, Card> cards;            ///< Of all the examples.
  std::vector<std::string> metadata_names;
  std::vector<Breakdown> breakdowns;
};

DocumentDigest digest_documents(const RunFolder& folder, const RunDocuments& documents, const Model& model,
                                int threads);

}  // namespace lyre
