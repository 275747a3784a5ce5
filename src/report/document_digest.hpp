#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/metadata.hpp"
#include "study/run_documents.hpp"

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

/// A few lines' worth of a text.
std::string shortened_for_card(std::string_view text);
/// A document's first words, or its commonest if it has no order.
std::string card_words(const Model& model, std::span<const WordId> tokens, bool ordered);

/// Throws an InputError unless the document's row of the run's metadata has this id.
void require_own_row(const RunFolder& folder, const MetadataColumn& ids, DocumentId document,
                     std::string_view id);

}  // namespace lyre
