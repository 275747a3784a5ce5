#include "analysis/top_documents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/metadata.hpp"
#include "analysis/topic_names.hpp"
#include "corpus/io/scan.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

/// Documents are ranked as if each had this many more tokens on other topics, lest two words make the best
/// one.
constexpr double kTokensOfDoubt = 40;

std::size_t topic_called(const std::string& text, const std::vector<std::string>& names) {
  if (const auto number = corpus::whole_number(text); number && *number < names.size()) return *number;
  if (!text.empty() && std::ranges::count(names, text) == 1)
    return std::ranges::find(names, text) - names.begin();
  throw InputError(fmt::format("--topic must be a number from 0 to {}, or one topic's name, not {}",
                               names.size() - 1, corpus::shown(text)));
}

std::string documents_header(std::span<const MetadataColumn> metadata, bool has_words) {
  constexpr auto kOwnColumns =
      std::to_array<std::string_view>({"topic", "name", "rank", "id", "share", "tokens", "words", "text"});
  std::string header = "topic\tname\trank\tid\tshare\ttokens";
  for (const MetadataColumn& column : metadata) {
    const bool is_taken = std::ranges::count(kOwnColumns, column.name) != 0;
    append_cell(header += '\t', (is_taken ? "metadata_" : "") + column.name);
  }
  return header + (has_words ? "\twords\ttext\n" : "\ttext\n");
}

}  // namespace

void TopDocuments::offer(const FittedDocument& document, double total, std::size_t topic) {
  const double tokens = document.tokens[topic];
  if (tokens < 0.5) return;
  const double share = (tokens + document.priors->alpha[topic]) / total;
  const double strength =
      by_share_ ? share : tokens / (static_cast<double>(document.words.size()) + kTokensOfDoubt);
  const Entry entry{-strength, document.number, share};
  std::vector<Entry>& heap = heaps_[topic];
  if (heap.size() == most_) {
    if (heap.front() < entry) return;
    std::ranges::pop_heap(heap);
    heap.pop_back();
  }
  heap.push_back(entry);
  std::ranges::push_heap(heap);
}

std::vector<std::vector<TopDocument>> TopDocuments::take(DocumentCards& cards) {
  std::vector<std::vector<TopDocument>> topics;
  for (std::vector<Entry>& heap : heaps_) {
    std::ranges::sort_heap(heap);
    std::vector<TopDocument>& best = topics.emplace_back();
    for (const auto& [negated_strength, document, share] : heap) {
      best.push_back({.document = document, .share = share});
      cards[document];
    }
    std::ranges::stable_sort(best, std::greater(), &TopDocument::share);
  }
  return topics;
}

std::string top_documents_table(const DocumentsOptions& options, int threads, Progress& progress) {
  const RunFolder folder(options.run);
  folder.require_run();
  const Model model = load_model(open_model(options.run));
  const std::vector<std::string> names = read_topic_names(options.run, model.weights.topics());
  const std::size_t first = options.topic ? topic_called(*options.topic, names) : 0;
  const std::size_t end = options.topic ? first + 1 : names.size();
  if (!RunDocuments::are_kept(folder))
    throw InputError(options.run.string() + ": has no checkpoint folder, which holds the run's documents");
  const RunDocuments documents(folder);
  const std::vector<MetadataColumn> columns = metadata_of(folder, documents.size());
  const auto metadata = std::span(columns).subspan(columns.empty() ? 0 : 1);

  TopDocuments top(names.size(), options.top == 0 ? SIZE_MAX : options.top, options.by_share);
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (!columns.empty()) require_own_row(folder, columns.front(), document.number, document.id);
    const double total = static_cast<double>(document.words.size()) + document.priors->alpha_sum();
    for (std::size_t topic = first; topic < end; ++topic) top.offer(document, total, topic);
  });
  DocumentCards cards;
  const std::vector<std::vector<TopDocument>> best = top.take(cards);
  if (const auto caveat = fill_cards(folder, documents, model, options.corpus, threads, cards))
    progress.warn(caveat->detail);

  const bool has_words = std::ranges::any_of(cards, [](const auto& entry) { return !entry.second.text; });
  std::string table = documents_header(metadata, has_words);
  for (std::size_t topic = first; topic < end; ++topic) {
    std::size_t rank = 0;
    for (const auto& [document, share] : best[topic]) {
      const DocumentCard& card = cards[document];
      append_cell(table += fmt::format("{}\t", topic), names[topic]);
      append_cell(table += fmt::format("\t{}\t", ++rank), card.id);
      table += fmt::format("\t{:.6g}\t{}", share, card.length);
      for (const MetadataColumn& column : metadata) append_cell(table += '\t', column.values[document]);
      if (has_words) append_cell(table += '\t', card.words);
      append_cell(table += '\t', card.text.value_or(""));
      table += '\n';
    }
  }
  return table;
}

}  // namespace lyre
