#pragma once

#include <optional>

#include "analysis/run_documents.hpp"

// The scores by which single-cell studies choose the number of topics. docs/evaluation.md defines them.

namespace lyre {

/// Nothing above 2,000 topics, as it takes the eigenvalues of a matrix of topics by topics.
std::optional<double> arun_2010(const Model& model, const RunDocuments& documents, int threads);
/// Nothing for one topic.
std::optional<double> cao_juan_2009(const TopicWeights& weights);
std::optional<double> mimno_2011(const Model& model, const RunDocuments& documents, int threads);

}  // namespace lyre
