#include "report/document_digest.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/excerpts.hpp"
#include "analysis/metadata.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre {
namespace {

constexpr std::size_t kExamplesOfTopic = 8;
/// Examples are ranked as if each had this many more tokens on other topics, lest two words make the best
/// one.
constexpr double kTokensOfDoubt = 40;

/// Keeps each topic's best few documents.
class ExampleHeaps {
 public:
  explicit ExampleHeaps(std::size_t topics) : heaps_(topics) {}

  void offer(const FittedDocument& document, double total) {
    const double length = static_cast<double>(document.words.size()) + kTokensOfDoubt;
    for (std::size_t topic = 0; topic < heaps_.size(); ++topic) {
      const double tokens = document.tokens[topic];
      if (tokens < 0.5) continue;
      std::vector<Entry>& heap = heaps_[topic];
      const Entry entry{-tokens / length, document.number, (tokens + document.priors->alpha[topic]) / total};
      if (heap.size() == kExamplesOfTopic) {
        if (heap.front() < entry) continue;
        std::ranges::pop_heap(heap);
        heap.pop_back();
      }
      heap.push_back(entry);
      std::ranges::push_heap(heap);
    }
  }

  void move_to(DocumentDigest& digest) {
    for (std::vector<Entry>& heap : heaps_) {
      std::ranges::sort_heap(heap);
      std::vector<DocumentDigest::Example>& examples = digest.examples.emplace_back();
      for (const auto& [negated_rank, document, share] : heap) {
        examples.push_back({.document = document, .share = share});
        digest.cards[document];
      }
      std::ranges::stable_sort(examples, std::greater(), &DocumentDigest::Example::share);
    }
  }

 private:
  using Entry = std::tuple<double, DocumentId, double>;
  std::vector<std::vector<Entry>> heaps_;
};

/// Keeps the mean up to date, so that no last pass is needed.
void add_to_breakdown(DocumentDigest::Breakdown& breakdown, const FittedDocument& document, double total) {
  const std::uint32_t group = breakdown.grouping.group_of[document.number];
  if (group == Grouping::kBlank) return;
  const double step = 1 / static_cast<double>(++breakdown.documents[group]);
  const double scale = 1 / total;
  std::vector<double>& mean = breakdown.shares[group];
  for (std::size_t topic = 0; topic < mean.size(); ++topic) {
    mean[topic] += step * (((document.tokens[topic] + document.priors->alpha[topic]) * scale) - mean[topic]);
  }
}

}  // namespace

DocumentDigest digest_documents(const RunFolder& folder, const RunDocuments& documents, const Model& model,
                                int threads) {
  const Priors& priors = model.weights.priors();
  DocumentDigest digest;
  std::vector<MetadataColumn> columns;
  if (name_is_taken(folder.document_metadata()))
    columns = read_metadata(folder.document_metadata(), documents.size());
  for (std::size_t column = 1; column < columns.size(); ++column) {
    digest.metadata_names.push_back(columns[column].name);
    std::optional<Grouping> grouping = group_values(columns[column].values);
    if (!grouping) continue;
    const std::size_t groups = grouping->labels.size();
    digest.breakdowns.push_back({.name = columns[column].name,
                                 .grouping = std::move(*grouping),
                                 .documents = std::vector<std::uint64_t>(groups),
                                 .shares = std::vector(groups, std::vector<double>(priors.topics()))});
  }

  ExampleHeaps heaps(priors.topics());
  const Priors* summed = nullptr;
  double alpha_sum = 0;
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (!columns.empty()) require_own_row(folder, columns.front(), document.number, document.id);
    if (document.words.empty()) return;
    if (std::exchange(summed, document.priors) != document.priors) alpha_sum = summed->alpha_sum();
    const double total = static_cast<double>(document.words.size()) + alpha_sum;
    heaps.offer(document, total);
    for (DocumentDigest::Breakdown& breakdown : digest.breakdowns)
      add_to_breakdown(breakdown, document, total);
  });
  heaps.move_to(digest);

  const bool ordered = preparation_from_json(model.preparation).from_text;
  documents.visit_words(
      model, {.threads = threads}, [&](const Shard& shard, const StringTable& ids, int /*thread*/) {
        const auto end = digest.cards.lower_bound(shard.first_document + shard.documents());
        for (auto next = digest.cards.lower_bound(shard.first_document); next != end; ++next) {
          auto& [document, card] = *next;
          const std::size_t place = document - shard.first_document;
          card.id = shortened_for_card(ids[place]);
          card.length = shard.length(place);
          card.words = card_words(model, shard.document(place), ordered);
          for (std::size_t column = 1; column < columns.size(); ++column) {
            card.metadata.push_back(shortened_for_card(columns[column].values[document]));
          }
        }
      });
  return digest;
}

}  // namespace lyre
