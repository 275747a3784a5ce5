#include "analysis/document_exports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/random.hpp"
#include "store/npz_file.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

/// pyLDAvis's map fails on topics that are all the same, as those with no tokens are.
void fill_nearly_even(std::vector<double>& row, Random& random) {
  for (double& chance : row) chance = 0.75 + (random.uniform() / 2);
  const double sum = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& chance : row) chance /= sum;
}

}  // namespace

void fill_proportions(const FittedDocument& document, std::vector<double>& proportions) {
  proportions = document.priors->alpha;
  std::ranges::transform(proportions, document.tokens, proportions.begin(), std::plus());
  const double sum = std::accumulate(proportions.begin(), proportions.end(), 0.0);
  for (double& proportion : proportions) proportion /= sum;
}

void visit_topic_rows(const Model& model, const std::function<void(const std::vector<double>&)>& visit) {
  const TopicWeights& weights = model.weights;
  const double beta = model.type->fitted_priors(weights.priors()).beta;
  std::vector<double> row;
  for (const WordList& topic : words_by_topic(weights)) {
    double mass = beta * static_cast<double>(weights.words());
    for (const WeightedWord& listed : topic) mass += listed.weight;
    row.assign(weights.words(), beta / mass);
    for (const auto& [word, weight] : topic) row[word] += weight / mass;
    visit(row);
  }
}

void write_mallet_document_topics(const Model& model, const RunDocuments& documents, int threads,
                                  const std::filesystem::path& output) {
  constexpr std::size_t kBytesInPiece = std::size_t{1} << 20U;
  TextFile file(output);
  std::string text;
  std::vector<double> proportions;
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    fill_proportions(document, proportions);
    text += std::to_string(document.number) + '\t';
    append_cell(text, document.id);
    for (const double proportion : proportions) fmt::format_to(std::back_inserter(text), "\t{}", proportion);
    text += '\n';
    if (text.size() >= kBytesInPiece) file.write(std::exchange(text, {}));
  });
  file.write(text);
  file.commit();
}

void write_npz(const Model& model, const RunDocuments& documents, int threads,
               const std::filesystem::path& output) {
  const TopicWeights& weights = model.weights;
  NpzWriter file(output);
  file.begin("topic_term_dists", "<f8", {weights.topics(), weights.words()});
  Random random(1, Purpose::kGenerate);
  std::size_t topic = 0;
  visit_topic_rows(model, [&](std::vector<double> row) {
    if (weights.totals()[topic++] == 0) fill_nearly_even(row, random);
    file.append(row);
  });

  file.begin("doc_topic_dists", "<f8", {documents.size(), weights.topics()});
  std::vector<std::uint64_t> lengths;
  std::vector<double> proportions;
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    fill_proportions(document, proportions);
    file.append(proportions);
    lengths.push_back(document.words.size());
  });
  file.begin("doc_lengths", "<i8", {lengths.size()});
  file.append(lengths);
  file.add_strings("vocab", model.vocabulary);
  file.begin("term_frequency", "<i8", {model.frequencies.size()});
  file.append(model.frequencies);
  file.commit();
}

}  // namespace lyre
