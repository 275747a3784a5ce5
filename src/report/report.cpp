// The page is fixed; what it shows is one block of JSON, which its script turns into elements as plain text.

#include "report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "analysis/evaluation.hpp"
#include "analysis/sweep.hpp"
#include "analysis/topic_map.hpp"
#include "analysis/topic_measures.hpp"
#include "analysis/topic_names.hpp"
#include "analysis/word_ranking.hpp"
#include "core/parallel.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/version.hpp"
#include "report/brief_json.hpp"
#include "report/document_digest.hpp"
#include "run/run_record.hpp"
#include "run/trace.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kPage =
#include "page_text.inc"
    ;
constexpr std::string_view kPlaceOfData = "{\"data\":null}";

// The page has these two as well.
constexpr std::size_t kWordsShown = 20;
constexpr int kRelevanceSteps = 10;

constexpr std::size_t kWordsForSimilarity = 100;
constexpr std::size_t kNeighboursOnMap = 12;
constexpr std::size_t kNeighboursShown = 5;
constexpr std::size_t kSearchableWords = 50'000;  ///< Of all runs together, besides the words that are shown.
constexpr std::size_t kTopicsOfSearchedWord = 8;
constexpr std::size_t kMostTracePoints = 500;
constexpr std::size_t kMostCellsOfFrex = 200'000'000;  ///< Topics times words.

Json trace_json(const fs::path& path) {
  Json points = Json::array();
  if (!name_is_taken(path)) return points;
  const Trace trace(path);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < trace.rows(); ++row) {
    if (trace.value(row, "loglik_per_token") || trace.value(row, "perplexity")) rows.push_back(row);
  }
  const std::size_t stride = (rows.size() / kMostTracePoints) + 1;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (at % stride != 0 && at + 1 != rows.size()) continue;
    Json& point = points.emplace_back();
    for (const char* column : {"iteration", "train_seconds", "loglik_per_token", "perplexity"}) {
      point[column] = brief(trace.value(rows[at], column), 10);
    }
  }
  return points;
}

/// The words that are among a topic's most relevant at some step of the slider.
WordList relevant_words(const WordList& topic, std::span<const double> word_weights) {
  std::vector<std::pair<double, double>> logs;
  for (const auto& [word, weight] : topic) logs.emplace_back(std::log(weight), std::log(word_weights[word]));
  std::set<std::size_t> chosen;
  std::vector<std::pair<double, std::size_t>> ranked(topic.size());
  const std::size_t shown = std::min(kWordsShown, topic.size());
  for (int step = 0; step <= kRelevanceSteps; ++step) {
    const double lambda = static_cast<double>(step) / kRelevanceSteps;
    for (std::size_t at = 0; at < topic.size(); ++at)
      ranked[at] = {-relevance(lambda, logs[at].first, logs[at].second), at};
    std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(shown));
    for (std::size_t at = 0; at < shown; ++at) chosen.insert(ranked[at].second);
  }
  WordList words;
  for (const std::size_t at : chosen) words.push_back(topic[at]);
  return words;
}

/// The words that a page names, numbered as they are met.
class PageVocabulary {
 public:
  explicit PageVocabulary(const Model& model)
      : model_(&model), weights_(word_totals(model.weights)), places_(model.vocabulary.size(), kUnlisted) {}

  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  std::size_t place_of(WordId word) {
    if (places_[word] == kUnlisted) {
      places_[word] = listed_.size();
      listed_.push_back(word);
    }
    return places_[word];
  }

  void list_commonest(std::size_t most) {
    std::vector<WordId> words(places_.size());
    std::iota(words.begin(), words.end(), 0);
    std::erase_if(words, [&](WordId word) { return weights_[word] == 0; });
    std::ranges::stable_sort(words, std::greater(), [&](WordId word) { return weights_[word]; });
    used_words_ = words.size();
    for (const WordId word : std::span(words).first(std::min(most, words.size()))) place_of(word);
  }

  /// Each word is its spelling and its tokens, and then its main topics, each with the word's tokens in it.
  void write(Json& run) const {
    Json& words = run["words"];
    for (const WordId word : listed_) {
      const WeightRow row = model_->weights.row(word);
      std::vector<std::size_t> order(row.topics.size());
      std::iota(order.begin(), order.end(), 0);
      const auto shown =
          order.begin() + static_cast<std::ptrdiff_t>(std::min(order.size(), kTopicsOfSearchedWord));
      std::ranges::partial_sort(order, shown, {},
                                [&](std::size_t at) { return std::pair(-row.weights[at], at); });
      order.erase(shown, order.end());
      // The page would show these as no tokens.
      while (order.size() > 1 && row.weights[order.back()] < 0.5F) order.pop_back();
      Json& entry = words.emplace_back(Json::array({model_->vocabulary[word], brief(weights_[word], 10)}));
      for (const std::size_t at : order)
        entry.insert(entry.end(), {row.topics[at], brief(row.weights[at], 7)});
    }
    run["all_words_listed"] = listed_.size() == used_words_;
  }

 private:
  static constexpr std::size_t kUnlisted = SIZE_MAX;
  const Model* model_;
  std::vector<double> weights_;
  std::vector<std::size_t> places_;
  std::vector<WordId> listed_;
  std::size_t used_words_ = 0;
};

/// The first words of each list.
std::vector<WordList> first_words(std::span<const WordList> topics, std::size_t most) {
  std::vector<WordList> lists;
  for (const WordList& topic : topics)
    lists.emplace_back(topic.begin(),
                       topic.begin() + static_cast<std::ptrdiff_t>(std::min(most, topic.size())));
  return lists;
}

void add_topics(Json& run, const Model& model, std::span<const WordList> all_words, std::size_t searchable,
                int threads) {
  const std::vector<double> shares = model.topic_shares();
  const auto neighbours = nearest_topics(first_words(all_words, kWordsForSimilarity), kNeighboursOnMap);
  auto mapping = std::async(std::launch::async, [&] { return map_topics(neighbours, shares); });
  const std::vector<WordList> top_words = first_words(all_words, kDefaultTopWords);
  const auto exclusivities = exclusivity(model.weights, top_words);
  PageVocabulary vocabulary(model);
  std::vector<WordList> relevant(shares.size());
  parallel_for(threads, relevant.size(), [&](std::size_t topic, int /*thread*/) {
    relevant[topic] = relevant_words(all_words[topic], vocabulary.weights());
  });
  const bool has_frex = shares.size() * model.vocabulary.size() <= kMostCellsOfFrex;
  const auto frex = has_frex ? ranked_words(model, "frex", kWordsShown, threads) : std::vector<WordList>();
  const auto listed = [&](const WordList& list) {
    Json words = Json::array();
    for (const auto& [word, weight] : list) words.push_back({vocabulary.place_of(word), brief(weight, 7)});
    return words;
  };
  for (std::size_t topic = 0; topic < shares.size(); ++topic) {
    Json near = Json::array();
    for (const Neighbour& neighbour : neighbours[topic]) {
      if (near.size() < kNeighboursShown) near.push_back(neighbour.topic);
    }
    run["topics"].push_back({{"share", brief(shares[topic])},
                             {"exclusivity", brief(exclusivities[topic], 3)},
                             {"words", listed(relevant[topic])},
                             {"frex", has_frex ? listed(frex[topic]) : Json()},
                             {"near", std::move(near)}});
  }
  vocabulary.list_commonest(searchable);
  vocabulary.write(run);
  auto topic = run["topics"].begin();
  for (const Disc& disc : mapping.get())
    (*topic++)["disc"] = {brief(disc.x), brief(disc.y), brief(disc.radius)};
  run["exclusivity"] = brief(mean_of(exclusivities));
  run["diversity"] = brief(diversity(top_words));
}

Json run_json(const RunFolder& folder, const ReportOptions& options, PageShare share, int threads,
              Progress& progress) {
  const RunRecord record = read_run_record(folder.record());
  Json run{
      {"trace", trace_json(folder.trace())}, {"topic_count", record.topics}, {"documents", record.documents},
      {"vocabulary", record.words},          {"tokens", record.tokens},      {"breakdowns", Json::array()},
      {"contrasts", Json::array()},          {"model", record.model}};
  if (!name_is_taken(folder.model())) {
    progress.warn(folder.path().string() + ": has no model yet, so only its trace is shown");
    return run;
  }
  const Model model = load_model(ModelFile(folder.model()));
  run["names"] =
      options.names.empty() ? read_topic_names(folder.path(), model.weights.topics()) : options.names;
  std::optional<RunDocuments> documents;
  if (RunDocuments::are_kept(folder)) documents.emplace(folder);
  // The passes over the documents go on beside the work on the topics.
  std::future<Json> digest;
  if (documents)
    digest = std::async(std::launch::async,
                        [&] { return digest_documents(folder, *documents, model, options, share, threads); });
  const std::vector<WordList> all_words = words_by_topic(model.weights, SIZE_MAX, threads);
  const std::vector<WordList> top_words = first_words(all_words, kDefaultTopWords);
  std::future<Cooccurrence> counting;
  if (documents)
    counting =
        std::async(std::launch::async, [&] { return count_in_run(*documents, model, top_words, threads); });
  add_topics(run, model, all_words, kSearchableWords / share.runs, threads);
  if (!documents) {
    progress.warn(folder.path().string() + ": has no checkpoint, so no documents and no coherence are shown");
    return run;
  }
  const Cooccurrence counts = counting.get();
  std::vector<std::optional<double>> npmi;
  for (const WordList& words : top_words) {
    run["topics"][npmi.size()]["npmi"] = brief(counts.npmi(words), 3);
    npmi.push_back(counts.npmi(words));
  }
  run["npmi"] = brief(mean_of(npmi));
  run.update(digest.get());
  return run;
}

/// Each run's path below the folder that holds them all. The rest of it is nothing for a page that is passed
/// on.
std::vector<std::string> run_names(std::span<const fs::path> runs) {
  std::vector<fs::path> paths;
  for (const fs::path& run : runs) paths.push_back((fs::absolute(run) / "").lexically_normal().parent_path());
  fs::path common = paths.front().parent_path();
  for (const fs::path& path : paths) {
    while (*path.parent_path().lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const fs::path& path : paths) names.push_back(path.lexically_relative(common).string());
  return names;
}

/// The best seed of the number of topics that a sweep's table suggests, or else the first run with a model.
std::size_t run_to_open(std::span<const fs::path> runs, std::string_view sweep) {
  std::optional<std::uint64_t> suggested;
  while (!sweep.empty()) {
    const std::vector<std::string> cells = read_cells(corpus::trimmed(corpus::take_line(sweep)));
    if (std::ranges::count(cells, "yes") != 0) suggested = corpus::whole_number(cells.front());
  }
  const auto demerit = [&](const fs::path& run) {
    const RunFolder folder(run);
    const Json trace =
        read_run_record(folder.record()).topics == suggested ? trace_json(folder.trace()) : Json();
    const bool is_scored = !trace.empty() && trace.back()["perplexity"].is_number();
    return std::pair(!name_is_taken(folder.model()),
                     is_scored ? trace.back()["perplexity"].get<double>() : HUGE_VAL);
  };
  return std::ranges::min_element(runs, {}, demerit) - runs.begin();
}

}  // namespace

std::vector<fs::path> runs_of_report(const ReportOptions& options) {
  std::vector<fs::path> runs;
  for (const fs::path& named : options.folders) {
    std::vector<fs::path> found = runs_of_sweep(named);
    if (found.empty() || name_is_taken(RunFolder(named).record())) found = {named};
    runs.insert(runs.end(), found.begin(), found.end());
  }
  return runs;
}

std::string report_page(const ReportOptions& options, int threads, Progress& progress) {
  const std::vector<fs::path> runs = runs_of_report(options);
  for (const fs::path& run : runs) RunFolder(run).require_run();
  const std::vector<std::string> names = run_names(runs);
  Json data{{"version", version()}, {"cluster", options.cluster}};
  if (const fs::path table = options.folders.front() / kSweepTable;
      is_table_of_sweep(table) && name_is_taken(table))
    data["sweep"] = read_whole_file(table);
  const std::size_t first = run_to_open(runs, data.value("sweep", ""));
  data["first"] = first;
  std::set<std::string> warned;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    Json& run = data["runs"].emplace_back(run_json(
        RunFolder(runs[at]), options, {.runs = runs.size(), .is_first = at == first}, threads, progress));
    run["name"] = names[at];
    for (const Json& warning : run["warnings"]) {
      if (warned.insert(warning.get<std::string>()).second) progress.warn(warning.get<std::string>());
    }
    run.erase("warnings");
  }
  const std::size_t place = kPage.find(kPlaceOfData);
  std::string page(kPage.substr(0, place));
  // Only a "<" can end the script element that holds the data, and JSON has one only inside a string.
  for (const char character : data.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace)) {
    page += character == '<' ? std::string_view("\\u003c") : std::string_view(&character, 1);
  }
  return page.append(kPage.substr(place + kPlaceOfData.size()));
}

}  // namespace lyre
