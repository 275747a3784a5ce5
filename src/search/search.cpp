#include "search/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>

#include "analysis/excerpts.hpp"
#include "analysis/metadata.hpp"
#include "analysis/run_documents.hpp"
#include "corpus/text/queries.hpp"
#include "search/similarity.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

struct Query {
  std::size_t line = 0;  ///< In a file of queries.
  std::vector<WordId> words{};
};

struct Hit {
  double score;
  DocumentId document;
  Likeness likeness;
  /// The document's id and first words, as cells of the table. Queries share them.
  std::shared_ptr<const std::pair<std::string, std::string>> cells;

  /// The better first, and the earlier of two that tie.
  bool operator<(const Hit& other) const {
    return std::tie(other.score, document) < std::tie(score, other.document);
  }
};

void check_search(const SearchOptions& options) {
  const std::array given{options.query.has_value(), options.like.has_value(), !options.queries.empty()};
  if (std::ranges::count(given, true) != 1)
    throw InputError("give one of QUERY, --like ID and --queries FILE");
  if (!(options.blend >= 0 && options.blend <= 1)) throw InputError("--blend must be from 0 to 1");
  const RunFolder folder(options.run);
  folder.require_run();
  if (RunDocuments::are_kept(folder)) return;
  throw InputError(
      fmt::format("{}: has no checkpoint folder, which holds the documents that search ranks; "
                  "`lyre train {} --overwrite` makes the run again",
                  options.run.string(), folder.config().string()));
}

class Search {
 public:
  Search(const SearchOptions& options, Progress& progress)
      : options_(&options),
        progress_(&progress),
        folder_(options.run),
        model_(load_model(open_model(options.run))),
        preparation_(preparation_from_json(model_.preparation)),
        queries_(options.like ? std::vector<Query>() : match_texts()),
        documents_(folder_) {}

  void rank(int threads) {
    const DocumentFrequencies frequencies = survey_documents();
    std::vector<std::vector<WordId>> words(queries_.size());
    std::ranges::transform(queries_, words.begin(), &Query::words);
    Similarity similarity(model_, frequencies, words);
    hits_.resize(queries_.size());
    documents_.visit_fitted(model_, threads, [&](const FittedDocument& document) {
      if (document.number != example_) offer(document, similarity.of(document.words, document.tokens));
    });
    for (std::vector<Hit>& heap : hits_) std::sort_heap(heap.begin(), heap.end());
  }

  void write_table(const std::function<void(std::string_view)>& write) const {
    std::vector<MetadataColumn> columns;
    if (name_is_taken(folder_.document_metadata())) {
      columns = read_metadata(folder_.document_metadata(), documents_.size());
    }
    const bool numbered = !options_->queries.empty();
    std::string text = numbered ? "query\t" : "";
    text += "rank\tid\tscore\tword_similarity\ttopic_similarity";
    for (std::size_t column = 1; column < columns.size(); ++column)
      append_cell(text += '\t', columns[column].name);
    text += "\twords\n";
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      std::size_t rank = 0;
      for (const Hit& hit : hits_[query]) {
        if (numbered) text += fmt::format("{}\t", queries_[query].line);
        append_cell(text += fmt::format("{}\t", ++rank), hit.cells->first);
        text += fmt::format("\t{:.6f}\t{:.6f}\t{:.6f}", hit.score, hit.likeness.words, hit.likeness.topics);
        if (!columns.empty()) require_own_row(folder_, columns.front(), hit.document, hit.cells->first);
        for (std::size_t column = 1; column < columns.size(); ++column) {
          append_cell(text += '\t', shortened_for_card(columns[column].values[hit.document]));
        }
        append_cell(text += '\t', hit.cells->second);
        text += '\n';
      }
      write(std::exchange(text, {}));
    }
  }

 private:
  [[nodiscard]] std::vector<Query> match_texts() const {
    const std::vector<std::string> texts =
        options_->query ? std::vector{*options_->query} : read_queries(options_->queries);
    std::vector<QueryWords> matches = match_queries(texts, model_.vocabulary, preparation_);
    std::vector<Query> queries;
    for (std::size_t line = 1; line <= matches.size(); ++line) {
      auto& [known, unknown] = matches[line - 1];
      const std::string place =
          options_->query ? "" : fmt::format("{}:{}: ", options_->queries.string(), line);
      if (!unknown.empty()) {
        progress_->note(fmt::format("{}the run's vocabulary lacks: {}", place,
                                    shortened_for_card(fmt::format("{}", fmt::join(unknown, ", ")))));
      }
      if (!known.empty()) {
        queries.push_back({.line = line, .words = std::move(known)});
      } else if (!options_->query && texts[line - 1].find_first_not_of(" \t") != std::string::npos) {
        progress_->warn(place + "no word of this query is in the run's vocabulary, so it has no rows");
      }
    }
    if (!queries.empty()) return queries;
    throw InputError(
        fmt::format("no word of {} is in the run's vocabulary, which leaves out any stop words and "
                    "words in fewer than corpus.min_documents",
                    options_->query ? "the query" : options_->queries.string()));
  }

  /// Also finds the document that --like names.
  DocumentFrequencies survey_documents() {
    DocumentFrequencies frequencies(model_.vocabulary.size());
    documents_.visit_words(model_, [&](const Shard& shard, const StringTable& ids) {
      for (std::size_t document = 0; document < shard.documents(); ++document) {
        const NarrowSpan words = shard.document(document);
        frequencies.add(words);
        if (options_->like != ids[document]) continue;
        if (example_) {
          throw InputError(fmt::format("--like: documents {} and {} both have the id {}", *example_ + 1,
                                       shard.first_document + document + 1, *options_->like));
        }
        example_ = shard.first_document + document;
        queries_.push_back({.words = {words.begin(), words.end()}});
      }
    });
    if (options_->like && !example_) {
      throw InputError(fmt::format("--like: no document has the id {}; the ids are the first column of {}",
                                   *options_->like, folder_.document_topics().string()));
    }
    if (queries_.front().words.empty()) {
      throw InputError(fmt::format("--like: document {} has no words to go by", *options_->like));
    }
    return frequencies;
  }

  /// Each heap has the worst hit that it keeps on top.
  void offer(const FittedDocument& document, std::span<const Likeness> likenesses) {
    decltype(Hit::cells) cells;
    for (std::size_t query = 0; query < hits_.size(); ++query) {
      const Likeness& likeness = likenesses[query];
      const double score = ((1 - options_->blend) * likeness.words) + (options_->blend * likeness.topics);
      std::vector<Hit>& heap = hits_[query];
      if (options_->top != 0 && heap.size() == options_->top) {
        if (score <= heap.front().score) continue;
        std::pop_heap(heap.begin(), heap.end());
        heap.pop_back();
      }
      if (!cells) {
        cells = std::make_shared<const std::pair<std::string, std::string>>(
            document.id, card_words(model_, document.words, preparation_.from_text));
      }
      heap.push_back({.score = score, .document = document.number, .likeness = likeness, .cells = cells});
      std::push_heap(heap.begin(), heap.end());
    }
  }

  const SearchOptions* options_;
  Progress* progress_;
  RunFolder folder_;
  Model model_;
  Preparation preparation_;
  std::vector<Query> queries_;
  RunDocuments documents_;
  std::optional<DocumentId> example_;
  std::vector<std::vector<Hit>> hits_;
};

}  // namespace

void search_run(const SearchOptions& options, int threads, Progress& progress,
                const std::function<void(std::string_view)>& write) {
  check_search(options);
  Search search(options, progress);
  search.rank(threads);
  search.write_table(write);
}

}  // namespace lyre
