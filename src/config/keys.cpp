#include "config/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/priors.hpp"
#include "core/types.hpp"
#include "models/registry.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre::config {
namespace {

constexpr std::uint64_t kMaxIterations = 1'000'000'000;
constexpr Real kPrior{kMinPrior, kMaxPrior};

void read_alpha(Config& config, const Value& value) {
  const std::uint32_t topics = config.model.topics;
  config.model.alpha.reset();
  if (!value.list) {
    if (const auto each = or_auto(kPrior).read(value)) config.model.alpha.emplace(topics, *each);
    return;
  }
  if (value.list->size() != topics) {
    throw Expected(fmt::format("one number, or a list of {}, one for each of model.topics", topics));
  }
  std::vector<double>& alpha = config.model.alpha.emplace();
  for (const std::string& item : *value.list) {
    try {
      alpha.push_back(kPrior.read({item}));
    } catch (const Expected& expected) {
      throw Expected(fmt::format("a list with {} where it has '{}'", expected.what(), item));
    }
  }
}

void read_alpha_sum(Config& config, const Value& value) {
  const std::uint32_t topics = config.model.topics;
  const double sum = Real{kMinPrior * topics, kMaxPrior * topics}.read(value);
  config.model.alpha.emplace(topics, std::clamp(sum / topics, kMinPrior, kMaxPrior));
}

Value write_numbers(std::span<const double> numbers) {
  std::vector<std::string> items;
  items.reserve(numbers.size());
  for (const double number : numbers) items.push_back(Real::write(number).text);
  return {.list = items};
}

Value write_alpha(const Config& config) {
  if (!config.model.alpha) return {"auto"};
  const std::vector<double>& alpha = *config.model.alpha;
  if (std::ranges::min(alpha) == std::ranges::max(alpha)) return Real::write(alpha.front());
  return write_numbers(alpha);
}

void read_seed_words(Config& config, const Value& value) {
  config.guidance.seed_lists = value.list.value_or(std::vector<std::string>());
  config.guidance.seed_file = value.list || value.is("none") ? std::filesystem::path() : Path{}.read(value);
}

Value write_seed_words(const Config& config) {
  if (!config.guidance.seed_lists.empty()) return {.list = config.guidance.seed_lists};
  return config.guidance.seed_file.empty() ? Value{"none"} : Path::write(config.guidance.seed_file);
}

void read_timer(Config& config, const Value& value) {
  config.train.timer.reset();
  if (value.is("off") || value.is("false")) return;  // Tools that follow YAML 1.1 rewrite one as the other.
  try {
    config.train.timer = Timer{or_auto(Duration{}).read(value)};
  } catch (const Expected& expected) {
    throw Expected("off, auto or a time such as 500ms", expected.nearest());
  }
}

Value write_timer(const Config& config) {
  return config.train.timer ? or_auto(Duration{}).write(config.train.timer->seconds) : Value{"off"};
}

void read_shares(Config& config, const Value& value) {
  Shares& shares = config.train.shares = {.even = value.is("even"), .weights = {}};
  if (shares.even || value.is("auto")) return;
  try {
    for (const std::string& item : value.list.value_or(std::vector<std::string>())) {
      shares.weights.push_back(Real{0, 1e12}.read({item}));
    }
  } catch (const Expected&) {
    shares.weights.clear();
  }
  if (std::ranges::none_of(shares.weights, [](double weight) { return weight > 0; })) {
    throw Expected("auto, even, or a list with a weight for each rank, such as [2, 1, 1]");
  }
}

Value write_shares(const Config& config) {
  const Shares& shares = config.train.shares;
  if (shares.weights.empty()) return {shares.even ? "even" : "auto"};
  return write_numbers(shares.weights);
}

Choice<std::string> model_names() {
  Choice<std::string> names;
  for (const ModelType& type : model_types()) names.meanings.emplace_back(type.name, type.name);
  return names;
}

Choice<std::string> schedule_names() {
  Choice<std::string> names;
  for (const ScheduleType& type : schedule_types()) names.meanings.emplace_back(type.name, type.name);
  for (const ScheduleType& type : schedule_types()) {
    if (!type.alias.empty()) names.meanings.emplace_back(type.alias, type.name);
  }
  return names;
}

std::vector<Key> training_keys() {
  return {
      key("model.type", &ModelOptions::type, model_names()),
      key("model.topics", &ModelOptions::topics, Whole{1, kMaxTopics}),
      {"model.alpha", read_alpha, write_alpha},
      {"model.alpha_sum", read_alpha_sum, nullptr, "model.alpha"},
      key("model.beta", &ModelOptions::beta, or_auto(kPrior)),
      key("model.covariates", &ModelOptions::covariates, Names{"none"}),
      {"model.seed_words", read_seed_words, write_seed_words},
      key("model.seed_weight", &GuidanceOptions::seed_weight, Real{1e-3, 1e3}),
      key("model.continue_from", &GuidanceOptions::continue_from, Path{}),

      key("train.iterations", &TrainOptions::iterations, Whole{1, kMaxIterations}),
      key("train.schedule", &TrainOptions::schedule, schedule_names()),
      key("train.rounds", &TrainOptions::rounds, Whole{1, 1024}),
      key("train.slices", &TrainOptions::slices, Whole{1, 256}),
      key("train.stagger", &TrainOptions::stagger, Flag{}),
      {"train.timer", read_timer, write_timer},
      {"train.shares", read_shares, write_shares},
      key("train.order", &TrainOptions::order,
          Choice<OrderChoice>{{{"auto", OrderChoice::kAuto},
                               {"word", OrderChoice::kWord},
                               {"document", OrderChoice::kDocument}}}),
      key("train.init", &TrainOptions::init,
          Choice<InitChoice>{{{"auto", InitChoice::kAuto}, {"uniform", InitChoice::kUniform}}}),
      key("train.tempering", &TrainOptions::tempering, Real{0.1, 1}),
      key("train.threads", &TrainOptions::threads, or_auto(Whole{1, 1024})),
      key("train.device", &TrainOptions::device,
          Choice<DeviceChoice>{
              {{"auto", DeviceChoice::kAuto}, {"cpu", DeviceChoice::kCpu}, {"cuda", DeviceChoice::kCuda}}}),
      key("train.device_memory", &TrainOptions::device_memory, or_auto(ByteSize{})),
      key("train.seed", &TrainOptions::seed, Whole{0, std::numeric_limits<std::uint64_t>::max()}),
      key("train.evaluate_every", &TrainOptions::evaluate_every, Whole{0, kMaxIterations}),
      key("train.stop_on", &TrainOptions::stop_on,
          Choice<StopRule>{{{"never", StopRule::kNever},
                            {"likelihood", StopRule::kLikelihood},
                            {"perplexity", StopRule::kPerplexity}}}),
      key("train.stop_tolerance", &TrainOptions::stop_tolerance, Real{0, 1}),
      key("train.stop_patience", &TrainOptions::stop_patience, or_auto(Whole{1, kMaxIterations})),
      key("train.average_last", &TrainOptions::average_last, Whole{1, kMaxIterations}),
      key("train.checkpoint_every", &TrainOptions::checkpoint_every, Period{}),
      key("train.timeout", &TrainOptions::timeout, Or<Duration>{"none", {}}),
      key("train.memory", &TrainOptions::memory, or_auto(ByteSize{})),

      key("output", &Config::output, Path{}),
  };
}

}  // namespace

const std::vector<Key>& all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all = corpus_keys();
    for (Key& key : training_keys()) all.push_back(std::move(key));
    return all;
  }();
  return keys;
}

}  // namespace lyre::config
