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

/// Counts whole documents, and for text the windows of NPMI and of c_v.
class CoherenceCounter {
 public:
  CoherenceCounter(std::span<const WordList> topics, const EvaluationOptions& options, bool ordered,
                   int threads) {
    const auto add = [&](std::size_t length) {
      counters_.emplace_back(topics, Windows{.length = length, .as_gensim = options.gensim_windows}, threads);
    };
    add(Windows::kWholeDocument);
    if (ordered) add(options.window == 0 ? kNpmiWindow : options.window);
    if (ordered && options.c_v) add(options.window == 0 ? kCvWindow : options.window);
  }

  [[nodiscard]] int threads() const { return counters_.front().threads(); }

  void add(const Shard& shard, std::size_t first, std::size_t end, int thread) {
    for (SharedCooccurrence& counter : counters_) counter.add(shard, first, end, thread);
  }

  /// In the order above. Collective.
  std::vector<Cooccurrence> sum(Communicator& world) && {
    std::vector<Cooccurrence> sums;
    sums.reserve(counters_.size());
    for (SharedCooccurrence& counter : counters_) sums.push_back(std::move(counter).sum(world));
    return sums;
  }

 private:
  std::vector<SharedCooccurrence> counters_;
};

struct CoherenceCounts {
  std::vector<Cooccurrence> sums;  ///< Empty if nothing was counted.
  std::uint64_t documents = 0;
};

/// Every call is collective. Only the first rank's result is whole.
class Evaluation {
 public:
  Evaluation(Communicator& world, const EvaluationOptions& options, const Model& model, Config run,
             Config described)
      : world_(world),
        options_(options),
        progress_(world.is_root(), options.listener),
        model_(model),
        run_(std::move(run)),
        topics_(words_by_topic(model_.weights, options.top_words)),
        described_(std::move(described)),
        inference_options_(inference_options(world, described_)),
        has_documents_(
            world.allreduced<std::int64_t>(RunDocuments::are_kept(RunFolder(options.run)) ? 1 : 0) > 0) {}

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
    return documents_ ? *documents_ : documents_.emplace(world_, RunFolder(options_.run));
  }

  [[nodiscard]] Visitors visitors(int threads) const {
    return {.threads = threads, .rank = world_.rank(), .ranks = world_.size()};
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

  /// The share of the run's own documents that training left out.
  KnownTokens visit_held_out(double share,
                             const std::function<void(const Shard&, const StringTable&)>& visit) {
    const RunDocuments& stored = documents();
    KnownTokens known;
    world_.agree([&] {
      stored.visit_words(model_, visitors(1), [&](Shard shard, const StringTable& ids, int /*thread*/) {
        Shard held_out = take_held_out(shard, share);
        known.sift(held_out, model_);
        for (std::size_t document = 0; document < shard.documents(); ++document)
          known.documents -= is_held_out(shard.first_document + document, share) ? 0 : 1;
        visit(held_out, ids);
      });
    });
    known.add_up(world_);
    return known;
  }

  void add_perplexity() {
    Completion completion;
    KnownTokens known;
    std::string source;
    std::optional<Inference> inference;
    const auto score = [&](const Shard& shard, const StringTable& /*ids*/) {
      if (!inference) inference.emplace(model_.weights, inference_options_);
      completion += inference->complete({&shard});
    };
    if (!options_.held_out.empty() || !run_.held_out.path.empty()) {
      const CorpusOptions file = options_.held_out.empty() ? held_out_file_options(run_) : described_.corpus;
      source = file.path.string();
      known = share_known_words(world_, model_, with_covariates(file, model_, options_.overrides),
                                inference_options_.threads, progress_, score);
    } else if (run_.held_out.share > 0 && has_documents_) {
      const double share = held_out_share(documents().manifest().identity);
      source = fmt::format("a share of {} of the corpus", share);
      known = visit_held_out(share, score);
    } else {
      progress_.note("no perplexity: name a file of held-out documents after the run");
      return;
    }
    for (std::uint64_t* sum : {&completion.surprise, &completion.tokens, &completion.documents})
      *sum = world_.allreduced(*sum);
    world_.agree([&] {
      if (completion.documents > 0) return;
      throw InputError(
          fmt::format("{}: no document has two tokens that the model knows; {} tokens are unknown", source,
                      known.unknown_tokens));
    });
    json_["perplexity"] = completion.perplexity();
    json_["held_out"] = {{"source", source},
                         {"documents", known.documents},
                         {"skipped_documents", known.documents - completion.documents},
                         {"tokens", known.tokens},
                         {"unknown_tokens", known.unknown_tokens},
                         {"scored_tokens", completion.tokens}};
  }

  /// On one rank.
  CoherenceCounts count_reference() {
    const CorpusOptions file = options_.held_out.empty()
                                   ? described_.corpus
                                   : options_for_other_file(run_.corpus, options_.reference);
    std::optional<CoherenceCounter> counter;
    const auto count = [&](const Corpus& part) {
      if (!counter)
        counter.emplace(topics_, options_, part.preparation.from_text, inference_options_.threads);
      for_each_piece(part.shard, counter->threads(), [&](std::size_t first, std::size_t end, int thread) {
        counter->add(part.shard, first, end, thread);
      });
    };
    const Corpus whole =
        stream_corpus_against(file, model_.vocabulary, preparation_from_json(model_.preparation),
                              inference_options_.threads, count, UnknownWords::kKeepPlaces);
    for (const std::string& note : whole.notes) progress_.note("reference: " + note);
    if (whole.tokens == 0) throw InputError(file.path.string() + ": the reference corpus has no tokens");
    Communicator alone = Communicator::alone();
    return {.sums = std::move(*counter).sum(alone), .documents = whole.documents};
  }

  CoherenceCounts count_own() {
    const RunDocuments& stored = documents();
    std::optional<CoherenceCounter> counter;
    world_.agree([&] {
      counter.emplace(topics_, options_, preparation_from_json(model_.preparation).from_text,
                      inference_options_.threads);
      stored.visit_words(model_, visitors(counter->threads()),
                         [&](const Shard& shard, const StringTable& /*ids*/, int thread) {
                           counter->add(shard, 0, shard.documents(), thread);
                         });
    });
    return {.sums = std::move(*counter).sum(world_), .documents = stored.size()};
  }

  void add_coherence() {
    CoherenceCounts counts;
    if (!options_.reference.empty()) {
      world_.agree([&] {
        if (world_.is_root()) counts = count_reference();
      });
    } else if (has_documents_) {
      counts = count_own();
    } else {
      progress_.note("no coherence: the run's checkpoint is not here, so name a corpus with --reference");
    }
    if (counts.sums.empty()) return;
    const bool ordered = counts.sums.size() > 1;
    const auto add = [&](const char* name, const Cooccurrence& windows, auto measure) {
      Scores scores;
      for (const WordList& topic : topics_) scores.push_back((windows.*measure)(topic));
      add_scores(name, scores);
    };
    const auto window = [&](std::size_t usual) {
      return ordered ? Json(options_.window == 0 ? usual : options_.window) : Json("document");
    };
    add("npmi", counts.sums[ordered ? 1 : 0], &Cooccurrence::npmi);
    add("u_mass", counts.sums.front(), &Cooccurrence::u_mass);
    const std::size_t absent = counts.sums.front().absent_words();
    json_["coherence"] = {
        {"source", options_.reference.empty() ? "the run's corpus" : options_.reference.string()},
        {"documents", counts.documents},
        {"absent_words", absent},
        {"windows", options_.gensim_windows && ordered ? "gensim" : "true"},
        {"npmi_window", window(kNpmiWindow)}};
    if (options_.c_v) {
      add("c_v", counts.sums.back(), &Cooccurrence::c_v);
      json_["coherence"]["c_v_window"] = window(kCvWindow);
    }
    if (!ordered) progress_.note("coherence: counts have no word order, so each document is one window");
    if (absent > 0) progress_.warn(fmt::format("the corpus for coherence lacks {} of the top words", absent));
  }

  Communicator& world_;
  const EvaluationOptions& options_;
  Progress progress_;
  const Model& model_;
  Config run_;
  std::vector<WordList> topics_;
  Config described_;  ///< Of the file that the overrides are for.
  InferenceOptions inference_options_;
  bool has_documents_;
  std::optional<RunDocuments> documents_;
  Json json_;
  Json per_topic_ = Json::array();
};

}  // namespace

Windows default_windows(const Model& model) {
  return {.length =
              preparation_from_json(model.preparation).from_text ? kNpmiWindow : Windows::kWholeDocument};
}

Cooccurrence count_in_run(const RunDocuments& documents, const Model& model, std::span<const WordList> topics,
                          int threads) {
  SharedCooccurrence counter(topics, default_windows(model), threads);
  documents.visit_words(model, {.threads = counter.threads()},
                        [&](const Shard& shard, const StringTable& /*ids*/, int thread) {
                          counter.add(shard, 0, shard.documents(), thread);
                        });
  Communicator alone = Communicator::alone();
  return std::move(counter).sum(alone);
}

std::string evaluate_run(Communicator& world, const EvaluationOptions& options) {
  Config run;
  Config described;
  GpuWarmUp warm_up;
  std::optional<Model> model;
  world.agree([&] {
    if (options.top_words < 2 || options.top_words > kMostTopWords) {
      throw InputError(fmt::format("--top-words must be from 2 to {}", kMostTopWords));
    }
    if (options.window == 1) throw InputError("--window must be at least 2");
    Progress progress(world.is_root());
    run = settings_of_run(options.run);
    described = settings_for_file(run, options.held_out.empty() ? options.reference : options.held_out,
                                  options.overrides, progress);
    warm_up = warm_up_for_file(options.held_out, described.train.device, world.local_rank());
    model = load_model(open_model(options.run));
  });
  const Json result = Evaluation(world, options, *model, std::move(run), std::move(described)).result();
  return result.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lyre
