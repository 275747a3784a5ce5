#pragma once

#include <filesystem>

#include "analysis/run_documents.hpp"

// The exports that have a row for each document. They hold one row at a time.

namespace lyre {

void fill_proportions(const FittedDocument& document, std::vector<double>& proportions);
/// Each topic's p(word | topic), in turn.
void visit_topic_rows(const Model& model, const std::function<void(const std::vector<double>&)>& visit);

/// As MALLET's --output-doc-topics: a document's number, its id and every topic's proportion.
void write_mallet_document_topics(const Model& model, const RunDocuments& documents, int threads,
                                  const std::filesystem::path& output);

/// The five arguments of pyLDAvis.prepare, under their names.
void write_npz(const Model& model, const RunDocuments& documents, int threads,
               const std::filesystem::path& output);

}  // namespace lyre
