#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "analysis/metadata.hpp"
#include "analysis/run_documents.hpp"
#include "effects/document_shares.hpp"
#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

/// From the cells of doc-topics.tsv after the id, in either layout. Returns whether they were shares.
bool read_share_row(std::string_view cells, std::span<float> shares) {
  const bool is_dense = shares.size() <= DocumentTopicTable::kMostDenseTopics;
  const char* const end = cells.end();
  std::size_t topic = 0;
  for (const char* at = cells.begin(); at < end; ++at, ++topic) {
    if (!is_dense) at = std::min(std::from_chars(at, end, topic).ptr + 1, end);
    if (topic >= shares.size()) return false;
    const auto [next, failure] = std::from_chars(at, end, shares[topic]);
    if (failure != std::errc() || !(shares[topic] >= 0 && shares[topic] <= 1)) return false;
    at = next;
  }
  return !is_dense || topic == shares.size();
}

DocumentShares shares_of_table(const RunFolder& folder, const Model& model) {
  const std::uint32_t topics = model.weights.topics();
  DocumentShares shares{.topics = topics, .has_words = {}, .draws = {{}}, .warnings = {}};
  std::vector<float>& all = shares.draws[0];
  const std::string text = read_whole_file(folder.document_topics());
  std::vector<MetadataColumn> metadata;
  if (name_is_taken(folder.document_metadata()))
    metadata = read_metadata(folder.document_metadata(),
                             std::max<std::ptrdiff_t>(std::ranges::count(text, '\n') - 1, 0));
  for (std::size_t start = text.find('\n'), end = 0; start != std::string::npos && start + 1 < text.size();
       start = end) {
    end = text.find('\n', start + 1);
    const std::string_view row = std::string_view(text).substr(start + 1, end - start - 1);
    const std::size_t tab = row.find('\t');
    all.resize(all.size() + topics);
    if (end == std::string::npos || tab == std::string_view::npos ||
        !read_share_row(row.substr(tab + 1), std::span(all).last(topics))) {
      throw InputError(fmt::format("{}:{}: expected an id and the shares of {} topics",
                                   folder.document_topics().string(), shares.has_words.size() + 2, topics));
    }
    if (!metadata.empty())
      require_own_row(folder, metadata[0], shares.has_words.size(), read_cells(row.substr(0, tab))[0]);
    shares.has_words.push_back(tab + 1 < row.size());
  }
  shares.warnings.push_back(fmt::format(
      "{}: its checkpoint is gone, so doc-topics.tsv is taken as it is: {}", folder.path().string(),
      model.design.empty()
          ? "effects are understated, and most for short documents"
          : "for the model's covariates, intervals are too narrow and findings may be false"));
  return shares;
}

}  // namespace

DocumentShares shares_of_run(const RunFolder& folder, const Model& model, int threads) {
  if (!RunDocuments::are_kept(folder)) return shares_of_table(folder, model);
  const RunDocuments documents(folder);
  const std::vector<MetadataColumn> metadata = metadata_of(folder, documents.size());
  Shard shard;
  std::vector<float> fitted;
  fitted.reserve(documents.size() * model.weights.topics());
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (!metadata.empty()) require_own_row(folder, metadata[0], document.number, document.id);
    shard.words.append(document.words);
    shard.end_document();
    const double total = static_cast<double>(document.words.size()) + document.priors->alpha_sum();
    for (std::size_t topic = 0; topic < document.tokens.size(); ++topic)
      fitted.push_back(static_cast<float>((document.tokens[topic] + document.priors->alpha[topic]) / total));
  });
  return corrected_shares(model.weights, shard, fitted, threads);
}

}  // namespace lyre
