#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/random.hpp"
#include "corpus/detect/source.hpp"
#include "corpus/shard/sharding.hpp"
#include "inference/inference.hpp"
#include "inference/model.hpp"
#include "mallet/document_topics.hpp"
#include "mallet/outputs.hpp"
#include "mallet/state_file.hpp"
#include "mallet/subcommands.hpp"
#include "models/lda/lda.hpp"
#include "run/progress.hpp"
#include "train/training_loop.hpp"
#include "train/write_model.hpp"

namespace lyre::mallet {
namespace {

constexpr std::uint64_t kMostIterations = 1'000'000'000;

struct Training {
  Config config;
  bool samples = true;
  std::optional<std::uint64_t> burn_in{};  ///< After which the priors are learned.
};

Training read_training(const Flags& flags, std::uint64_t seed) {
  Training training;
  Config& config = training.config;
  config.corpus.path = std::filesystem::absolute(flags.text("input"));
  config.corpus.format = "lyre";
  config.model.topics = flags.whole("num-topics", 1, kMaxTopics);
  config.model.alpha.emplace(
      config.model.topics,
      std::max(flags.real("alpha", kMinPrior, kMaxPrior) / config.model.topics, kMinPrior));
  config.model.beta = flags.real("beta", kMinPrior, kMaxPrior);
  const std::uint64_t iterations = flags.whole("num-iterations", 0, kMostIterations);
  training.samples = iterations > 0 && !flags.is_on("no-inference");
  config.train.iterations = std::max<std::uint64_t>(iterations, 1);
  config.train.init = InitChoice::kUniform;
  config.train.seed = seed;
  if (flags.has("num-threads")) config.train.threads = flags.whole("num-threads", 1, 1024);
  if (flags.whole("optimize-interval", 0, kMostIterations) > 0) {
    if (flags.is_on("use-symmetric-alpha")) {
      throw InputError(
          "Lyre learns an alpha for each topic; drop --use-symmetric-alpha or --optimize-interval");
    }
    training.burn_in = flags.whole("optimize-burn-in", 0, kMostIterations);
  }
  // What only the outputs need is checked now too.
  static_cast<void>(DocumentRows(flags));
  static_cast<void>(flags.whole("num-top-words", 1, kMostTopWords));

  config = with_environment(config);
  if (config.model.type != "lda" || config.held_out.share > 0 || config.train.average_last > 1 ||
      !config.guidance.continue_from.empty() || config.guidance.has_seed_words()) {
    throw InputError(
        "LYRE_MALLET_SETTINGS: MALLET's files hold one state of plain LDA on all the documents; use lyre "
        "train for "
        "model.type, model.seed_words, model.continue_from, train.average_last or a held-out share");
  }
  return training;
}

/// A model keeps no topics of tokens, so they are drawn from it, given the proportions that it infers.
ChainState state_from_model(const Model& model, const Shard& shard, std::uint64_t seed, int threads) {
  const Priors& priors = model.weights.priors();
  Assignments topics(shard.tokens());
  std::vector<double> sums;
  Inference(model.weights, {.threads = threads})
      .visit_documents({&shard}, [&](std::size_t document, std::span<const float> tokens) {
        Random random = Random(seed, Purpose::kStart).keyed(shard.first_document + document);
        for (std::uint64_t token = shard.offsets[document]; token < shard.offsets[document + 1]; ++token) {
          const WeightRow row = model.weights.row(shard.words[token]);
          sums.assign(1, 0);
          for (std::size_t at = 0; at < row.topics.size(); ++at) {
            const Topic topic = row.topics[at];
            sums.push_back(sums.back() + ((tokens[topic] + priors.alpha[topic]) * row.weights[at] /
                                          model.weights.mass(topic)));
          }
          const std::size_t drawn =
              std::ranges::upper_bound(sums, random.uniform() * sums.back()) - sums.begin() - 1;
          topics[token] = drawn < row.topics.size() ? row.topics[drawn] : random.below(priors.topics());
        }
      });
  return {.priors = priors, .documents = std::make_shared<const LdaState>(std::move(topics))};
}

/// As in MALLET, an earlier state or model brings its own number of topics and priors.
std::optional<ChainState> earlier_state(Communicator& world, const Flags& flags, const TrainingInput& input,
                                        Config& config, int threads) {
  if (!flags.has("input-state") && !flags.has("input-model")) return std::nullopt;
  const Corpus& corpus = input.corpus();
  const std::uint64_t tokens_before = corpus::sum_before(world, corpus.shard.tokens());
  ChainState state;
  world.agree([&] {
    const StringTable vocabulary = *corpus::open_source(config.corpus, 1, nullptr).vocabulary;
    if (vocabulary.size() != corpus.frequencies.size()) {
      throw InputError("LYRE_MALLET_SETTINGS removes words, so no earlier state or model suits the corpus");
    }
    if (flags.has("input-state")) {
      state = read_state(flags.text("input-state"), corpus, vocabulary, tokens_before);
      return;
    }
    const Model model = load_model(open_model(flags.text("input-model")));
    if (model.vocabulary != vocabulary) throw InputError("--input-model has other words than --input");
    state = state_from_model(model, corpus.shard, config.train.seed, threads);
  });
  config.model = {.topics = state.priors.topics(), .alpha = state.priors.alpha, .beta = state.priors.beta};
  return state;
}

}  // namespace

void train_topics(Communicator& world, const Flags& flags) {
  const std::uint64_t seed = flags.seed(world);
  Training training;
  world.agree([&] { training = read_training(flags, seed); });
  Config& config = training.config;
  Progress progress(world.is_root());
  StoppingRule rule = accept_settings(world, config);
  const int threads = choose_threads(world, config.train.threads);
  TrainingInput input(world, config, progress.callbacks());
  std::optional<TrainingLoop> loop(std::in_place, world, config, input, rule, progress.callbacks(),
                                   earlier_state(world, flags, input, config, threads));

  const auto is_burning_in = [&](const IterationReport& report) {
    return !training.burn_in || report.iteration < *training.burn_in;
  };
  if (training.samples && !loop->run(is_burning_in)) {
    ChainState burnt_in = loop->trainer().state();
    loop.reset();
    config.model.alpha.reset();
    config.model.beta.reset();
    loop.emplace(world, config, input, rule, progress.callbacks(), std::move(burnt_in));
    loop->run([](const IterationReport&) { return true; });
  }
  const ModelType& type = loop->trainer().type();
  const ChainState state = loop->trainer().state();
  OwnedTable table = loop->take_table();
  loop.reset();  // The writers' buffers take the sampler's place.
  std::string model;
  write_model(world, &model, input, type, state, std::exchange(table, {}));
  write_outputs(world, flags, input.corpus(), state, std::move(model), threads);
}

}  // namespace lyre::mallet
