#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "lyre/error.hpp"
#include "schedule/schedule_types.hpp"
#include "train/memory_check.hpp"
#include "train/trainer.hpp"

namespace lyre {
namespace {

struct PlanArguments {
  std::vector<std::string> settings;
  std::uint64_t ranks = 1;
  CorpusScale scale;
  double zipf = 1;
  double link = 0;  ///< Gbit/s.
  double rate = 0;

  [[nodiscard]] bool has_statistics() const {
    return scale.documents > 0 || scale.words > 0 || scale.tokens > 0;
  }
};

void check_plan_arguments(const PlanArguments& arguments, const Config& config) {
  constexpr std::uint64_t kMostRanks = 1'000'000;
  constexpr double kSteepestLaw = 4;
  if (arguments.ranks == 0 || arguments.ranks > kMostRanks) {
    throw InputError(fmt::format("--ranks must be from 1 to {}", kMostRanks));
  }
  if (!(arguments.zipf >= 0 && arguments.zipf <= kSteepestLaw)) {
    throw InputError(fmt::format("--zipf must be from 0 to {}", kSteepestLaw));
  }
  check_schedule(config.train, model_type(config.model.type).updates, config.model.type);
  if (!(arguments.link >= 0) || !(arguments.rate >= 0)) throw InputError("--link and --rate must be above 0");
  if (arguments.rate > 0 && arguments.link == 0)
    throw InputError("--rate is for predicting times, which also needs --link");
  const CorpusScale& scale = arguments.scale;
  if (arguments.has_statistics() ? scale.documents == 0 || scale.words == 0 || scale.tokens == 0
                                 : config.corpus.path.empty()) {
    throw InputError("a plan needs either corpus.path, or all of --documents, --words and --tokens");
  }
}

CorpusProfile profile_for_plan(Communicator& world, const PlanArguments& arguments, const Config& config) {
  if (arguments.has_statistics()) return zipf_profile(arguments.scale, arguments.zipf);
  const Corpus corpus = load_corpus(world, config.corpus, choose_threads(world, std::nullopt));
  for (const std::string& note : corpus.notes) say(world, note);
  return profile_corpus(world, corpus.shard, corpus.frequencies, corpus.vocabulary.text.size());
}

std::string plan_name(const TrainOptions& options) {
  return schedule_label(options.schedule, options.rounds, options.timer.has_value(),
                        !is_unstaggered(options));
}

/// The config's own schedule, and then the others that are usually compared.
std::vector<TrainOptions> schedules_to_plan(const TrainOptions& stated, Updates updates) {
  std::vector<TrainOptions> variants{stated};
  for (const ScheduleType& type : schedule_types()) {
    if (updates == Updates::kNextIteration && type.for_em == nullptr) continue;
    for (const std::uint32_t rounds : type.compared_rounds) {
      if (type.name == stated.schedule && rounds == stated.rounds) continue;
      variants.push_back(stated);
      variants.back().schedule = type.name;
      variants.back().rounds = rounds;
      variants.back().timer.reset();
    }
  }
  return variants;
}

IterationTime planned_time(const PlanArguments& arguments, const Forecast& forecast, const JobShape& job) {
  const double rate = arguments.rate > 0 ? arguments.rate * forecast.share_of_lone_rate
                                         : forecast.tokens_per_second * job.threads;
  if (rate == 0) throw InputError("there is no reference speed for this model on this device; give --rate");
  return forecast_time(forecast, job.ranks, rate, arguments.link * 1e9);
}

const char* bound_by(const IterationTime& time) {
  return time.wire_seconds > time.compute_seconds ? "wire" : "compute";
}

int run_plan(Communicator& world, const PlanArguments& arguments) {
  const Config config = agreed_config(world, arguments.settings);
  world.agree([&] { check_plan_arguments(arguments, config); });
  const CorpusProfile corpus = profile_for_plan(world, arguments, config);
  const JobShape job{.ranks = static_cast<int>(arguments.ranks),
                     .threads = config.train.threads.value_or(1),
                     .on_gpu = config.train.device == DeviceChoice::kCuda};

  std::string table =
      "schedule\tranks\tmemory_bytes\tbytes_sent\tbytes_sent_per_rank\ttokens_per_rank\twords_per_"
      "rank\tmodel_nonzeros";
  const bool timed = arguments.link > 0;
  table += timed ? "\tcompute_seconds\twire_seconds\tseconds\tbound_by\n" : "\n";
  const Forecast stated = forecast_job(corpus, config.model, config.train, job);
  IterationTime stated_time;
  if (timed) world.agree([&] { stated_time = planned_time(arguments, stated, job); });
  for (const TrainOptions& options : schedules_to_plan(config.train, model_type(config.model.type).updates)) {
    const Forecast forecast = forecast_job(corpus, config.model, options, job);
    table +=
        fmt::format("{}\t{}\t{:.0f}\t{:.0f}\t{:.0f}\t{:.0f}\t{:.0f}\t{:.0f}", plan_name(options), job.ranks,
                    forecast.memory_bytes, forecast.bytes_sent, forecast.bytes_sent / job.ranks,
                    forecast.tokens, forecast.local_words, forecast.model_nonzeros);
    if (timed) {
      const IterationTime time = planned_time(arguments, forecast, job);
      table += fmt::format("\t{:.4g}\t{:.4g}\t{:.4g}\t{}", time.compute_seconds, time.wire_seconds,
                           time.seconds, bound_by(time));
    }
    table += '\n';
  }
  on_root(world, [&] { print_result(table); });
  say(world, fmt::format("Under {}, each rank needs about {} of memory and sends {} in the first iteration.",
                         plan_name(config.train), spoken_bytes(stated.memory_bytes),
                         spoken_bytes(stated.bytes_sent / job.ranks)));
  if (timed) {
    say(world,
        fmt::format("That iteration is projected to take {:.3g} s, bound by {}{}.", stated_time.seconds,
                    stated_time.wire_seconds > stated_time.compute_seconds ? "the wire" : "computing",
                    arguments.rate > 0 ? "" : " (at a reference speed; --rate gives yours)"));
  }
  return kExitDone;
}

}  // namespace

Command plan_command() {
  auto arguments = std::make_shared<PlanArguments>();
  return {
      .name = "plan",
      .summary = "Predict each rank's memory, traffic and time, without training",
      .example = "lyre plan model.topics=10000 --ranks 100 --documents 3.8e6 --words 1e6 --tokens 1.1e9",
      .arguments = {{.name = "SETTINGS",
                     .value = &arguments->settings,
                     .help = "[CONFIG.yaml] [key=value ...], as for train"},
                    {.name = "--ranks", .value = &arguments->ranks, .help = "Ranks in the job"},
                    {.name = "--documents",
                     .value = &arguments->scale.documents,
                     .help = "With --words and --tokens, stands in for the corpus"},
                    {.name = "--words", .value = &arguments->scale.words, .help = "Words in the vocabulary"},
                    {.name = "--tokens", .value = &arguments->scale.tokens, .help = "Tokens in all"},
                    {.name = "--zipf",
                     .value = &arguments->zipf,
                     .help = "The exponent of Zipf's law for those statistics"},
                    {.name = "--link",
                     .value = &arguments->link,
                     .help = "A rank's link in Gbit/s, to predict the seconds of an iteration"},
                    {.name = "--rate",
                     .value = &arguments->rate,
                     .help = "Tokens that one rank samples in a second alone; 0 takes a reference speed"}},
      .run = [arguments](Communicator& world) { return run_plan(world, *arguments); },
      .needs_ranks = [arguments] { return !arguments->has_statistics(); }};
}

}  // namespace lyre
