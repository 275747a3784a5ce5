#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "analysis/new_documents.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "mallet/document_topics.hpp"
#include "mallet/subcommands.hpp"
#include "run/joined_text.hpp"
#include "store/topic_tables.hpp"

namespace lyre::mallet {
namespace {

/// A model, and the imported documents that it is applied to.
struct Application {
  Application(Communicator& world, const Flags& flags, std::string_view model_flag)
      : progress(world.is_root()) {
    world.agree([&] {
      model = load_model(open_model(flags.text(model_flag)));
      settings = with_environment({});
      settings.corpus = {.path = flags.text("input"), .format = "lyre"};
    });
    options = inference_options(world, settings);
  }

  void visit(Communicator& world, const std::function<void(const Shard&, const StringTable& ids)>& consume) {
    share_known_words(world, *model, settings.corpus, options.threads, progress, consume);
  }

  Progress progress;
  std::optional<Model> model;
  Config settings;
  InferenceOptions options;
};

/// A document's log probability by the left-to-right estimate of Wallach and others (2009), without
/// resampling.
double left_to_right(const TopicWeights& weights, NarrowSpan words, std::size_t particles, Random random) {
  const Priors& priors = weights.priors();
  std::vector<std::vector<double>> counts(particles, priors.alpha);
  std::vector<double> in_topic(priors.topics());
  std::vector<double> sums(priors.topics());
  double seen = priors.alpha_sum();
  double total = 0;
  for (const WordId word : words) {
    for (std::size_t topic = 0; topic < in_topic.size(); ++topic)
      in_topic[topic] = priors.beta / weights.mass(topic);
    const WeightRow row = weights.row(word);
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      in_topic[row.topics[at]] += row.weights[at] / weights.mass(row.topics[at]);
    }
    double probability = 0;
    for (std::vector<double>& particle : counts) {
      std::ranges::transform(particle, in_topic, sums.begin(), std::multiplies());
      std::partial_sum(sums.begin(), sums.end(), sums.begin());
      probability += sums.back() / seen;
      ++particle[std::ranges::lower_bound(sums, random.uniform() * sums.back()) - sums.begin()];
    }
    total += std::log(probability / static_cast<double>(particles));
    ++seen;
  }
  return total;
}

}  // namespace

void infer_topics(Communicator& world, const Flags& flags) {
  std::optional<DocumentRows> rows;
  world.agree([&] {
    if (!flags.has("output-doc-topics")) throw InputError("--output-doc-topics is required");
    rows.emplace(flags);
  });
  Application application(world, flags, "inferencer");
  const TopicWeights& weights = application.model->weights;
  JoinedText file(world, flags.text("output-doc-topics"));
  std::optional<Inference> inference;
  world.agree([&] {
    inference.emplace(weights, as_in_training(application.options, *application.model));
    if (world.is_root()) file.write(DocumentRows::kHeader);
  });
  application.visit(world, [&](const Shard& shard, const StringTable& ids) {
    inference->visit_pieces({&shard}, [&](DocumentRange piece, std::span<const float> tokens) {
      const auto append_row = [&](std::string& text, std::size_t document, int /*thread*/) {
        rows->append(text, shard.first_document + document, ids[document],
                     tokens.subspan((document - piece.first) * weights.topics(), weights.topics()),
                     weights.priors());
      };
      format_rows(application.options.threads, piece.first, piece.end, append_row,
                  [&](std::string_view text) { file.write(text); });
    });
  });
  file.join();
  file.commit();
}

void evaluate_topics(Communicator& world, const Flags& flags) {
  const Random random(flags.seed(world), Purpose::kHeldOut);
  std::size_t particles = 0;
  world.agree([&] { particles = flags.whole("num-particles", 1, 100'000); });
  Application application(world, flags, "evaluator");
  std::optional<JoinedText> file;
  if (flags.has("output-doc-probs")) file.emplace(world, flags.text("output-doc-probs"));
  double total = 0;
  application.visit(world, [&](const Shard& shard, const StringTable& /*ids*/) {
    std::vector<double> logs(shard.documents());
    parallel_for(application.options.threads, logs.size(), [&](std::size_t document, int /*thread*/) {
      logs[document] = left_to_right(application.model->weights, shard.document(document), particles,
                                     random.keyed(shard.first_document + document));
    });
    total = std::accumulate(logs.begin(), logs.end(), total);
    if (file && !logs.empty()) file->write(fmt::format("{}\n", fmt::join(logs, "\n")));
  });
  if (file) {
    file->join();
    file->commit();
  }
  total = world.allreduced(total);
  world.agree([&] {
    const std::string output = flags.text("output-prob");
    if (world.is_root()) write_whole_file(output == "-" ? "/dev/stdout" : output, fmt::format("{}\n", total));
  });
}

}  // namespace lyre::mallet
