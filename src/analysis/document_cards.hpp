#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/run_documents.hpp"
#include "corpus/in_memory.hpp"

namespace lyre {

/// Where a run's corpus is now. With neither, it is where the run's config says.
struct CorpusPlace {
  std::filesystem::path path{};
  std::shared_ptr<const DocumentsInMemory> in_memory{};
};

/// One of a run's documents, for a person to read.
struct DocumentCard {
  std::string id;
  std::size_t length = 0;
  std::string words;                ///< The first few of a text, or the commonest of a bag.
  std::optional<std::string> text;  ///< As it was written. Of a part, the sentences that it spans.
};
using DocumentCards = std::map<DocumentId, DocumentCard>;

/// Why a run that was trained on text cannot show all of it.
struct TextCaveat {
  std::string cause;   ///< It names no folder, so it may be passed on.
  std::string detail;  ///< With the path, and what to do.
};

/// Fills in the cards that are listed. A run keeps only prepared words, so this reads the corpus again, and
/// gives a card the text that still has its id and its words.
std::optional<TextCaveat> fill_cards(const RunFolder& folder, const RunDocuments& documents,
                                     const Model& model, const CorpusPlace& place, int threads,
                                     DocumentCards& cards);

}  // namespace lyre
