#include "report/document_digest.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/excerpts.hpp"
#include "analysis/top_documents.hpp"
#include "report/breakdowns.hpp"
#include "report/brief_json.hpp"

namespace lyre {
namespace {

using nlohmann::json;

constexpr std::size_t kExamplesOfTopic = 8;
constexpr std::size_t kBytesOfTexts = 3'000'000;
/// Tokens, plus documents times topics. A regression samples the first again, and holds the second.
constexpr std::uint64_t kMostWorkRegressed = 20'000'000;

json estimate_json(const Estimate& estimate) {
  return {brief(estimate.value), brief(estimate.low), brief(estimate.high)};
}

json points_json(std::span<const Curve::Point> points) {
  json list = json::array();
  for (const Curve::Point& point : points) {
    json shares;
    for (const Estimate& share : point.shares) shares.push_back(estimate_json(share));
    list.push_back({{"label", point.label},
                    {"position", brief(point.position, 12)},
                    {"documents", point.documents},
                    {"shares", std::move(shares)}});
  }
  return list;
}

void add_breakdowns(json& digest, Breakdowns& found) {
  constexpr std::array kKinds{"category", "number", "date"};
  for (Breakdown& breakdown : found.breakdowns) {
    std::erase_if(breakdown.groups, [](const Curve::Point& group) { return group.documents == 0; });
    if (breakdown.groups.empty() && breakdown.trend.empty()) continue;
    digest["breakdowns"].push_back({{"name", breakdown.name},
                                    {"kind", kKinds.at(static_cast<std::size_t>(breakdown.kind))},
                                    {"given", breakdown.given},
                                    {"values", breakdown.values},
                                    {"groups", points_json(breakdown.groups)},
                                    {"trend", points_json(breakdown.trend)}});
  }
  for (const Contrast& contrast : found.contrasts) {
    json topics;
    for (const Coefficient& topic : contrast.topics)
      topics.emplace_back(estimate_json(topic.estimate)).push_back(brief(topic.q_value, 3));
    digest["contrasts"].push_back({{"term", contrast.term},
                                   {"meaning", contrast.meaning},
                                   {"given", contrast.given},
                                   {"documents", contrast.documents},
                                   {"topics", std::move(topics)}});
  }
  digest["caveats"] = digest["warnings"] = found.caveats;
}

void add_cards(json& digest, const DocumentCards& cards, std::span<const MetadataColumn> metadata,
               std::size_t runs) {
  const std::size_t room = std::clamp<std::size_t>(kBytesOfTexts / runs / (cards.size() + 1), 300, 4000);
  digest["metadata_names"] = json::array();
  for (const MetadataColumn& column : metadata) digest["metadata_names"].push_back(column.name);
  for (const auto& [document, card] : cards) {
    json& shown = digest["cards"][std::to_string(document)] = {
        {"id", shortened_for_card(card.id)}, {"length", card.length}, {"metadata", json::array()}};
    shown[card.text ? "text" : "words"] = card.text ? shortened_for_card(*card.text, room) : card.words;
    for (const MetadataColumn& column : metadata)
      shown["metadata"].push_back(shortened_for_card(column.values[document]));
  }
}

}  // namespace

json digest_documents(const RunFolder& folder, const RunDocuments& documents, const Model& model,
                      const ReportOptions& options, PageShare share, int threads) {
  const std::size_t topics = model.weights.topics();
  const std::vector<MetadataColumn> columns = metadata_of(folder, documents.size());
  Breakdowns breakdowns(columns, topics, options);
  TopDocuments top(topics, kExamplesOfTopic);
  std::uint64_t work = 0;
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (!columns.empty()) require_own_row(folder, columns.front(), document.number, document.id);
    if (document.words.empty()) return;
    const double total = static_cast<double>(document.words.size()) + document.priors->alpha_sum();
    for (std::size_t topic = 0; topic < topics; ++topic) top.offer(document, total, topic);
    breakdowns.add(document, total);
    work += document.words.size() + topics;
  });
  const bool has_columns = !breakdowns.breakdowns.empty();
  if (!options.by.empty() || (has_columns && share.is_first && work <= kMostWorkRegressed)) {
    breakdowns.regress(shares_of_run(folder, model, threads), threads);
  } else if (has_columns && share.is_first) {
    breakdowns.caveats.emplace_back("intervals and effects would take long at this size; --by asks for them");
  }

  json digest;
  add_breakdowns(digest, breakdowns);
  DocumentCards cards;
  for (const std::vector<TopDocument>& best : top.take(cards)) {
    json& examples = digest["examples"].emplace_back(json::array());
    for (const auto& [document, own] : best) examples.push_back({document, brief(own, 3)});
  }
  if (const auto caveat = fill_cards(folder, documents, model, options.corpus, threads, cards)) {
    digest["text_caveat"] = caveat->cause;
    digest["warnings"].push_back(caveat->detail);
  }
  add_cards(digest, cards, std::span(columns).subspan(columns.empty() ? 0 : 1), share.runs);
  return digest;
}

}  // namespace lyre
