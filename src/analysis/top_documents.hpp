#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/document_cards.hpp"
#include "run/progress.hpp"

namespace lyre {

struct TopDocument {
  DocumentId document;
  double share;
};

/// Keeps each topic's strongest documents. Unless they go `by_share` alone, short ones are marked down.
class TopDocuments {
 public:
  TopDocuments(std::size_t topics, std::size_t most, bool by_share = false)
      : most_(most), by_share_(by_share), heaps_(topics) {}

  /// `total` is the document's tokens plus the sum of its alpha.
  void offer(const FittedDocument& document, double total, std::size_t topic);
  /// For each topic, the largest share first. Each is listed in `cards`.
  std::vector<std::vector<TopDocument>> take(DocumentCards& cards);

 private:
  using Entry = std::tuple<double, DocumentId, double>;  ///< The strength negated, and last the share.

  std::size_t most_;
  bool by_share_;
  std::vector<std::vector<Entry>> heaps_;
};

struct DocumentsOptions {
  std::filesystem::path run;
  std::optional<std::string> topic;  ///< A number or a name. Empty: each in turn.
  std::uint64_t top = 10;            ///< 0: all.
  bool by_share = false;
  CorpusPlace corpus{};
};

/// The table of `lyre documents`.
std::string top_documents_table(const DocumentsOptions& options, int threads, Progress& progress);

}  // namespace lyre
