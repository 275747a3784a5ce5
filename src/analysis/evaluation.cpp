#include "analysis/evaluation.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analysis/new_documents.hpp"
#include "analysis/topic_measures.hpp"
#include "core/held_out.hpp"
#include "inference/inference.hpp"
#include "train/held_out_set.hpp"

namespace lyre {
namespace {

using Json = nlohmann::ordered_json;
using Scores = std::vector<std::optional<double>>;

constexpr std::size_t kNpmiWindow = 10;
constexpr std::size_t kCvWindow = 110;
constexpr std::uint64_t kMostTopWords = 100;

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

/// The counts that the three measures of coherence need.
struct CoherenceCounts {
  CoherenceCounts(std::span<const WordList> topics, const EvaluationOptions& options, bool ordered)
      : ordered(ordered), documents(topics, {}) {
    const auto windows = [&](std::size_t usual) {
      return Windows{.length = options.window == 0 ? usual : options.window,
                     .as_gensim = options.gensim_windows};
    };
    if (ordered) npmi_windows.emplace(topics, windows(kNpmiWindow));
    if (ordered && options.c_v) c_v_windows.emplace(topics, windows(kCvWindow));
  }

  void add(const Shard& shard) {
    for (std::size_t document = 0; document < shard.documents(); ++document) {
      documents.add_document(shard.document(document));
      if (npmi_windows) npmi_windows->add_document(shard.document(document));
      if (c_v_windows) c_v_windows->add_document(shard.document(document));
    }
    documents_read += shard.documents();
  }

  bool ordered;
  Cooccurrence documents;
  std::optional<Cooccurrence> npmi_windows;
  std::optional<Cooccurrence> c_v_windows;
  std::uint64_t documents_read = 0;
};

class Evaluation {
 public:
  explicit Evaluation(const EvaluationOptions& options)
      : options_(options),
        model_(load_model(open_model(options.run))),
        run_(settings_of_run(options.run)),
        topics_(words_by_topic(model_.weights, options.top_words)),
        described_(settings_for_file(run_, options.held_out.empty() ? options.reference : options.held_out,
                                     options.overrides, progress_)) {
    Communicator alone = Communicator::alone();
    threads_ = choose_threads(alone, described_.train.threads);
  }

  Json result() {
    json_["topics"] = topics_.size();
    json_["iteration"] = model_.iteration;
    json_["perplexity"] = nullptr;
    for (const char* measure : {"npmi", "u_mass", "exclusivity", "diversity"}) json_[measure] = nullptr;
    json_["top_words"] = options_.top_words;
    json_["held_out"] = nullptr;
    json_["coherence"] = nullptr;
    list_topics();
    add_perplexity();
    add_coherence();
    add_scores("exclusivity", exclusivity(model_.weights, topics_));
    json_["diversity"] = diversity(topics_);
    json_["per_topic"] = std::move(per_topic_);
    return std::move(json_);
  }

 private:
  const RunDocuments& documents() {
    return documents_ ? *documents_ : documents_.emplace(RunFolder(options_.run));
  }

  void list_topics() {
    const std::vector<double> shares = model_.topic_shares();
    for (std::size_t topic = 0; topic < topics_.size(); ++topic) {
      Json words = Json::array();
      for (const WeightedWord& top : topics_[topic]) words.push_back(model_.vocabulary[top.word]);
      per_topic_.push_back({{"topic", topic}, {"weight", shares[topic]}, {"words", std::move(words)}});
    }
  }

  void add_scores(const char* name, const Scores& scores) {
    json_[name] = number_or_null(mean_of(scores));
    for (std::size_t topic = 0; topic < scores.size(); ++topic)
      per_topic_[topic][name] = number_or_null(scores[topic]);
  }

  void add_perplexity() {
    Completion completion;
    KnownTokens known;
    std::string source;
    const auto score = [&](const Shard& shard, const StringTable& /*ids*/) {
      completion += complete_documents(model_.weights, {&shard}, threads_);
    };
    if (!options_.held_out.empty() || !run_.held_out.path.empty()) {
      const CorpusOptions file = options_.held_out.empty() ? held_out_file_options(run_) : described_.corpus;
      source = file.path.string();
      known = stream_known_words(model_, file, threads_, progress_, score);
    } else if (run_.held_out.share > 0 && RunDocuments::are_kept(RunFolder(options_.run))) {
      const double share = held_out_share(documents().manifest().identity);
      source = fmt::format("a share of {} of the corpus", share);
      std::uint64_t chosen = 0;
      documents().visit_words(model_, [&](Shard shard, const StringTable& ids) {
        Shard held_out = take_held_out(shard, share);
        known.sift(held_out, model_);
        score(held_out, ids);
      });
      for (DocumentId document = 0; document < known.documents; ++document)
        chosen += is_held_out(document, share) ? 1 : 0;
      known.documents = chosen;
    } else {
      progress_.note("no perplexity: name a file of held-out documents after the run");
      return;
    }
    if (completion.documents == 0) {
      throw InputError(
          fmt::format("{}: no document has two tokens that the model knows; {} tokens are unknown", source,
                      known.unknown_tokens));
    }
    json_["perplexity"] = completion.perplexity();
    json_["held_out"] = {{"source", source},
                         {"documents", known.documents},
                         {"skipped_documents", known.documents - completion.documents},
                         {"tokens", known.tokens},
                         {"unknown_tokens", known.unknown_tokens},
                         {"scored_tokens", completion.tokens}};
  }

  std::optional<CoherenceCounts> count_coherence() {
    const Preparation preparation = preparation_from_json(model_.preparation);
    std::optional<CoherenceCounts> counts;
    if (!options_.reference.empty()) {
      const CorpusOptions file = options_.held_out.empty()
                                     ? described_.corpus
                                     : options_for_other_file(run_.corpus, options_.reference);
      const auto count = [&](const Corpus& part) {
        if (!counts) counts.emplace(topics_, options_, part.preparation.from_text);
        counts->add(part.shard);
      };
      const Corpus whole = stream_corpus_against(file, model_.vocabulary, preparation, threads_, count,
                                                 UnknownWords::kKeepPlaces);
      for (const std::string& note : whole.notes) progress_.note("reference: " + note);
      if (whole.tokens == 0) throw InputError(file.path.string() + ": the reference corpus has no tokens");
    } else if (RunDocuments::are_kept(RunFolder(options_.run))) {
      counts.emplace(topics_, options_, preparation.from_text);
      documents().visit_words(model_, [&](const Shard& shard, const StringTable&) { counts->add(shard); });
    } else {
      progress_.note("no coherence: the run's checkpoint is not here, so name a corpus with --reference");
    }
    return counts;
  }

  void add_coherence() {
    const std::optional<CoherenceCounts> counts = count_coherence();
    if (!counts) return;
    const auto add = [&](const char* name, const std::optional<Cooccurrence>& windows, auto measure) {
      Scores scores;
      for (const WordList& topic : topics_)
        scores.push_back(((windows ? *windows : counts->documents).*measure)(topic));
      add_scores(name, scores);
    };
    const auto window = [&](std::size_t usual) {
      return counts->ordered ? Json(options_.window == 0 ? usual : options_.window) : Json("document");
    };
    add("npmi", counts->npmi_windows, &Cooccurrence::npmi);
    add("u_mass", std::nullopt, &Cooccurrence::u_mass);
    const std::size_t absent = counts->documents.absent_words();
    json_["coherence"] = {
        {"source", options_.reference.empty() ? "the run's corpus" : options_.reference.string()},
        {"documents", counts->documents_read},
        {"absent_words", absent},
        {"windows", options_.gensim_windows && counts->ordered ? "gensim" : "true"},
        {"npmi_window", window(kNpmiWindow)}};
    if (options_.c_v) {
      add("c_v", counts->c_v_windows, &Cooccurrence::c_v);
      json_["coherence"]["c_v_window"] = window(kCvWindow);
    }
    if (!counts->ordered)
      progress_.note("coherence: counts have no word order, so each document is one window");
    if (absent > 0) progress_.warn(fmt::format("the corpus for coherence lacks {} of the top words", absent));
  }

  const EvaluationOptions& options_;
  Progress progress_{true};
  Model model_;
  Config run_;
  std::vector<WordList> topics_;
  Config described_;  ///< Of the file that the overrides are for.
  int threads_ = 1;
  std::optional<RunDocuments> documents_;
  Json json_;
  Json per_topic_ = Json::array();
};

}  // namespace

Windows default_windows(const Model& model) {
  return {.length =
              preparation_from_json(model.preparation).from_text ? kNpmiWindow : Windows::kWholeDocument};
}

Cooccurrence count_in_run(const RunDocuments& documents, const Model& model,
                          std::span<const WordList> topics) {
  Cooccurrence counts(topics, default_windows(model));
  documents.visit_words(model, [&](const Shard& shard, const StringTable& /*ids*/) {
    for (std::size_t document = 0; document < shard.documents(); ++document)
      counts.add_document(shard.document(document));
  });
  return counts;
}

std::string evaluate_run(const EvaluationOptions& options) {
  if (options.top_words < 2 || options.top_words > kMostTopWords) {
    throw InputError(fmt::format("--top-words must be from 2 to {}", kMostTopWords));
  }
  if (options.window == 1) throw InputError("--window must be at least 2");
  return Evaluation(options).result().dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
         '\n';
}

}  // namespace lyre
