#include "config/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/priors.hpp"
#include "core/types.hpp"

namespace lyre::config {
namespace {

constexpr std::uint64_t kMaxIterations = 1'000'000'000;
constexpr Real kPrior{kMinPrior, kMaxPrior};

auto& section_of(auto& config, auto CorpusOptions::* /*field*/) { return config.corpus; }
auto& section_of(auto& config, auto HeldOutOptions::* /*field*/) { return config.held_out; }
auto& section_of(auto& config, auto ModelOptions::* /*field*/) { return config.model; }
auto& section_of(auto& config, auto GuidanceOptions::* /*field*/) { return config.guidance; }
auto& section_of(auto& config, auto TrainOptions::* /*field*/) { return config.train; }
auto& section_of(auto& config, auto Config::* /*field*/) { return config; }

/// A key that keeps a value of some kind in one field.
template <typename Section, typename T, typename Kind>
Key key(std::string_view name, T Section::* field, const Kind& kind) {
  return {name,
          [=](Config& config, const Value& value) {
            section_of(config, field).*field = static_cast<T>(kind.read(value));
          },
          [=](const Config& config) { return kind.write(section_of(config, field).*field); }};
}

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

Value write_alpha(const Config& config) {
  if (!config.model.alpha) return {"auto"};
  const std::vector<double>& alpha = *config.model.alpha;
  if (std::ranges::min(alpha) == std::ranges::max(alpha)) return Real::write(alpha.front());
  std::vector<std::string> items;
  items.reserve(alpha.size());
  for (const double each : alpha) items.push_back(Real::write(each).text);
  return {.list = items};
}

void read_held_out(Config& config, const Value& value) {
  HeldOutOptions& held_out = config.held_out;
  held_out.path.clear();
  held_out.share = 0;
  if (value.is("none") || value.is("0")) return;
  const bool numeric = value.text.find_first_not_of("0123456789.,eE+-% ") == std::string::npos;
  if (numeric && value.text.find_first_of("0123456789") != std::string::npos) {
    held_out.share = Real{0, 0.99}.read(value);
  } else {
    held_out.path = Path{}.read(value);
  }
}

Value write_held_out(const Config& config) {
  if (config.held_out.share > 0) return Real::write(config.held_out.share);
  return config.held_out.path.empty() ? Value{"none"} : Path::write(config.held_out.path);
}

void read_seed_words(Config& config, const Value& value) {
  config.guidance.seed_lists = value.list.value_or(std::vector<std::string>());
  config.guidance.seed_file = value.list || value.is("none") ? std::filesystem::path() : Path{}.read(value);
}

Value write_seed_words(const Config& config) {
  if (!config.guidance.seed_lists.empty()) return {.list = config.guidance.seed_lists};
  return config.guidance.seed_file.empty() ? Value{"none"} : Path::write(config.guidance.seed_file);
}

std::vector<Key> make_keys() {
  return {
      key("corpus.path", &CorpusOptions::path, Path{{"-"}}),
      key("corpus.format", &CorpusOptions::format, OneOf{format_names()}),
      key("corpus.vocabulary", &CorpusOptions::vocabulary, Path{{"none"}}),
      {"corpus.held_out", read_held_out, write_held_out},
      key("corpus.held_out_vocabulary", &HeldOutOptions::vocabulary, Path{{"none"}}),
      key("corpus.encoding", &CorpusOptions::encoding, Name{}),
      key("corpus.first_id", &CorpusOptions::first_id, or_auto(Whole{0, 1})),
      key("corpus.orientation", &CorpusOptions::orientation,
          Choice<Orientation>{{{"auto", Orientation::kAuto},
                               {"documents-by-words", Orientation::kDocumentsByWords},
                               {"words-by-documents", Orientation::kWordsByDocuments}}}),
      key("corpus.round_counts", &CorpusOptions::round_counts, Flag{}),
      key("corpus.delimiter", &CorpusOptions::delimiter, or_auto(Delimiter{})),
      key("corpus.text_column", &CorpusOptions::text_column, Names{"auto"}),
      key("corpus.id_column", &CorpusOptions::id_column, Name{}),
      key("corpus.metadata_columns", &CorpusOptions::metadata_columns, Names{"none"}),
      key("corpus.pretokenized", &CorpusOptions::pretokenized, Flag{}),
      key("corpus.lowercase", &CorpusOptions::lowercase, Flag{}),
      key("corpus.keep_numbers", &CorpusOptions::keep_numbers, Flag{}),
      key("corpus.min_word_length", &CorpusOptions::min_word_length, Whole{1, 100}),
      key("corpus.stopwords", &CorpusOptions::stopwords, or_auto(Paths{{stop_list_names()}})),
      key("corpus.phrases", &CorpusOptions::phrases, Path{}),
      key("corpus.find_phrases", &CorpusOptions::find_phrases, Flag{}),
      key("corpus.phrase_threshold", &CorpusOptions::phrase_threshold, Real{-1, 1}),
      key("corpus.phrase_min_count", &CorpusOptions::phrase_min_count, Whole{1, kMaxCount}),
      key("corpus.min_documents", &CorpusOptions::min_documents, or_auto(Whole{0, kMaxCount})),
      key("corpus.min_count", &CorpusOptions::min_count, Whole{0, kMaxCount}),
      key("corpus.max_document_share", &CorpusOptions::max_document_share, Real{0, 1}),
      key("corpus.max_words", &CorpusOptions::max_words, Or<Whole>{"all", {1, kMaxCount}}),

      key("model.type", &ModelOptions::type,
          Choice<ModelType>{{{"lda", ModelType::kLda}, {"plsi", ModelType::kPlsi}}}),
      key("model.topics", &ModelOptions::topics, Whole{1, kMaxTopics}),
      {"model.alpha", read_alpha, write_alpha},
      {"model.alpha_sum", read_alpha_sum, nullptr, "model.alpha"},
      key("model.beta", &ModelOptions::beta, or_auto(kPrior)),
      {"model.seed_words", read_seed_words, write_seed_words},
      key("model.seed_weight", &GuidanceOptions::seed_weight, Real{1e-3, 1e3}),
      key("model.continue_from", &GuidanceOptions::continue_from, Path{}),

      key("train.iterations", &TrainOptions::iterations, Whole{1, kMaxIterations}),
      key("train.schedule", &TrainOptions::schedule,
          Choice<ScheduleKind>{{{"rtt", ScheduleKind::kRtt},
                                {"lgs", ScheduleKind::kLgs},
                                {"allreduce", ScheduleKind::kAllreduce},
                                {"lda-rtt", ScheduleKind::kRtt},
                                {"lda-lgs", ScheduleKind::kLgs}}}),
      key("train.rounds", &TrainOptions::rounds, Whole{1, 1024}),
      key("train.slices", &TrainOptions::slices, Whole{1, 256}),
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
  static const std::vector<Key> keys = make_keys();
  return keys;
}

}  // namespace lyre::config
