#include "train/training_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <memory>

#include "core/held_out.hpp"
#include "corpus/text/word_lists.hpp"
#include "inference/model.hpp"
#include "train/covariates.hpp"
#include "train/shares.hpp"

namespace lyre {
namespace {

struct SeedRow {
  std::vector<Topic> topics;
  std::vector<Count> counts;
};

/// A sum over documents, so the same however they are dealt to ranks.
std::uint64_t hash_document_ids(Communicator& world, const Corpus& corpus) {
  std::uint64_t sum = 0;
  for (std::size_t document = 0; document < corpus.document_ids.size(); ++document) {
    std::uint64_t hash = scramble(corpus.shard.first_document + document + 1);
    for (const char byte : corpus.document_ids[document])
      hash = scramble(hash + static_cast<unsigned char>(byte));
    sum += hash;
  }
  return world.allreduced(sum);
}

RunIdentity corpus_identity(Communicator& world, const Corpus& corpus) {
  RunIdentity identity;
  identity.push_back(
      {"corpus", fmt::format("{} documents, {} words, {} tokens, hash {:016x}", corpus.documents,
                             corpus.vocabulary.size(), corpus.tokens, corpus.fingerprint)});
  identity.push_back({"corpus ids", fmt::format("hash {:016x}", hash_document_ids(world, corpus))});
  return identity;
}

}  // namespace

TrainingInput::TrainingInput(Communicator& world, const Config& config, const Callbacks& callbacks) {
  const auto start = std::chrono::steady_clock::now();
  if (config.train.device != DeviceChoice::kCpu && config.model.covariates.empty())
    warm_up_ = GpuWarmUp(world.local_rank());
  const int threads = choose_threads(world, config.train.threads);
  const bool continues = !config.guidance.continue_from.empty();
  if (continues) {
    load_to_continue(world, config, threads);
  } else {
    corpus_ = load_corpus(world, config.corpus, threads);
  }
  shares_ = choose_shares(world, config.train, threads, corpus_.tokens);
  if (std::ranges::min(shares_) != std::ranges::max(shares_)) {
    move_to_shares(world, shares_, corpus_);
    corpus_.notes.push_back(
        fmt::format("the ranks' shares of the tokens (train.shares): {:.3g}", fmt::join(shares_, ", ")));
  }
  traits_ = corpus_identity(world, corpus_);
  seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  for (const std::string& note : corpus_.notes) callbacks.note(note);
  callbacks.note(fmt::format("read {} documents, {} words and {} tokens in {}", corpus_.documents,
                             corpus_.vocabulary.size(), corpus_.tokens, spoken_duration(seconds_)));

  world.agree([&] {
    if (config.guidance.has_seed_words()) read_seed_words(config, callbacks);
    const std::string fixed = fixed_counts_ ? count_fixed_tokens() : "none";
    traits_.push_back({"model.seed_words", continues ? "none" : fixed});
    traits_.push_back({"model.continue_from", continues ? fixed : "none"});
  });
  if (!config.model.covariates.empty()) {
    design_ = encode_covariates(world, config, corpus_, callbacks);
    traits_.push_back({"corpus covariates", describe_features(world, corpus_.shard)});
  }
  if (config.held_out.is_set()) {
    held_out_.emplace(world, config, corpus_, design_, threads);
    for (const std::string& note : held_out_->notes()) callbacks.note(note);
  }
  spellings_ = Spellings(world, std::exchange(corpus_.vocabulary, {}));
}

TrainingInput::~TrainingInput() = default;

void TrainingInput::load_to_continue(Communicator& world, const Config& config, int threads) {
  std::shared_ptr<const ModelFile> model;
  Preparation preparation;
  world.agree([&] {
    if (config.guidance.has_seed_words())
      throw InputError("give model.seed_words or model.continue_from, not both");
    model = std::make_shared<const ModelFile>(open_model(config.guidance.continue_from));
    preparation = preparation_from_json(model->summary().preparation);
    earlier_priors_ = model->summary().priors;
    static_cast<void>(adapted(config));  // Refuses the wrong number of topics before the corpus is read.
  });
  corpus_ = load_corpus_extending(world, config.corpus, model->vocabulary(), preparation, threads);
  corpus_.notes.push_back(fmt::format("continuing {}, with its preparation of text and {} new words",
                                      config.guidance.continue_from.string(),
                                      corpus_.vocabulary.size() - model->vocabulary().size()));
  fixed_counts_ = [model](const WordRowVisitor& visit) { model->visit_rounded_rows(visit); };
}

void TrainingInput::read_seed_words(const Config& config, const Callbacks& callbacks) {
  const GuidanceOptions& guidance = config.guidance;
  const std::vector<MatchedWords> lists =
      match_word_lists(guidance.seed_file, guidance.seed_lists, corpus_.vocabulary, corpus_.preparation);
  if (lists.empty())
    throw InputError(guidance.seed_file.string() + ":1: there are no seed words in this file");
  seeded_topics_ = lists.size();
  static_cast<void>(adapted(config));

  std::map<WordId, SeedRow> rows;
  for (std::size_t topic = 0; topic < lists.size(); ++topic) {
    const MatchedWords& list = lists[topic];
    if (!list.unknown.empty()) {
      callbacks.warn(fmt::format("{}: seed words that the prepared corpus lacks: {}", list.place,
                                 fmt::join(list.unknown, ", ")));
    }
    if (list.known.empty())
      throw InputError(list.place + ": none of these model.seed_words is in the prepared corpus");
    for (const WordId word : list.known) {
      const double tokens = std::ceil(guidance.seed_weight * static_cast<double>(corpus_.frequencies[word]));
      rows[word].topics.push_back(static_cast<Topic>(topic));
      rows[word].counts.push_back(
          static_cast<Count>(std::clamp(tokens, 1.0, static_cast<double>(kMaxCount))));
    }
  }
  callbacks.note(fmt::format("seeded topics 0 to {} with {} words", lists.size() - 1, rows.size()));
  fixed_counts_ = [rows = std::move(rows)](const WordRowVisitor& visit) {
    for (const auto& [word, row] : rows) visit(word, {.topics = row.topics, .counts = row.counts});
  };
}

std::string TrainingInput::count_fixed_tokens() {
  std::uint64_t tokens = 0;
  std::uint64_t hash = 0;
  fixed_counts_([&](WordId word, const WordRow& row) {
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      corpus_.frequencies[word] += row.counts[at];
      tokens += row.counts[at];
      hash = scramble(scramble(scramble(hash + word + 1) + row.topics[at]) + row.counts[at]);
    }
  });
  return fmt::format("{} fixed tokens, hash {:016x}", tokens, hash);
}

Config TrainingInput::adapted(Config config) const {
  if (seeded_topics_ > config.model.topics) {
    throw InputError(fmt::format("model.seed_words has {} lists, but model.topics is {}", seeded_topics_,
                                 config.model.topics));
  }
  if (!earlier_priors_) return config;
  if (config.model.topics != earlier_priors_->topics()) {
    throw InputError(fmt::format("{0}: has {1} topics, but model.topics is {2}; set model.topics={1}",
                                 config.guidance.continue_from.string(), earlier_priors_->topics(),
                                 config.model.topics));
  }
  config.model.alpha = config.model.alpha.value_or(earlier_priors_->alpha);
  config.model.beta = config.model.beta.value_or(earlier_priors_->beta);
  config.train.init = InitChoice::kUniform;
  return config;
}

void TrainingInput::visit_whole(const std::function<void(const Corpus&)>& visit) const {
  if (!held_out_ || !held_out_->taken()) {
    visit(corpus_);
    return;
  }
  Corpus whole;
  whole.shard = with_held_out(corpus_.shard, *held_out_->taken());
  whole.document_ids = corpus_.document_ids;
  visit(whole);
}

}  // namespace lyre
