#include "store/model_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>

namespace lyre {
namespace {

constexpr FileKind kModelKind{.name = "model", .version = 1};
constexpr std::array<std::string_view, 1> kEssentialSections{"samples"};
constexpr std::size_t kEntriesInPiece = std::size_t{1} << 17U;

/// Calls visit(word, topics, values) for each word.
template <typename Value, typename Visit>
void read_rows(const SectionReader& file, const std::string& name, std::size_t words,
               std::uint32_t all_topics, Visit visit) {
  const Section& topics_section = file.section<Topic>("word_topics.topics");
  const Section& values_section = file.section<Value>(name);
  const auto offsets = file.read<std::vector<std::uint64_t>>("word_topics.offsets");
  file.require(offsets.size() == words + 1 && offsets_are_valid(offsets, topics_section.count),
               "word_topics.offsets");
  const auto in_range = [](Value value) { return value > 0 && value <= std::numeric_limits<Value>::max(); };
  std::vector<Topic> topics;
  std::vector<Value> values;
  for (std::size_t word = 0; word < words;) {
    const std::uint64_t first = offsets[word];
    std::size_t end = word + 1;
    while (end < words && offsets[end] - first < kEntriesInPiece) ++end;
    topics.resize(offsets[end] - first);
    values.resize(topics.size());
    file.read_range<Topic>(topics_section, first, topics);
    file.read_range<Value>(values_section, first, values);
    file.require(std::ranges::all_of(values, in_range), "word_topics");
    for (; word < end; ++word) {
      const std::size_t entries = offsets[word + 1] - offsets[word];
      const auto row = std::span<const Topic>(topics).subspan(offsets[word] - first, entries);
      file.require(std::ranges::adjacent_find(row, std::greater_equal()) == row.end() &&
                       (row.empty() || row.back() < all_topics),
                   "word_topics");
      visit(static_cast<WordId>(word), row,
            std::span<const Value>(values).subspan(offsets[word] - first, entries));
    }
  }
}

/// `unit` of the values make a token. What is left over of one cell is carried to the next.
template <typename Value>
void visit_rounded(WordId word, std::span<const Topic> topics, std::span<const Value> values, double unit,
                   const WordRowVisitor& visit) {
  std::vector<Topic> kept;
  std::vector<Count> counts;
  double carried = unit == 1 ? 0.5 : std::floor(unit / 2);
  for (std::size_t at = 0; at < topics.size(); ++at) {
    carried += values[at];
    if (carried < unit) continue;
    kept.push_back(topics[at]);
    counts.push_back(static_cast<Count>(std::min(carried / unit, static_cast<double>(kMaxCount))));
    carried = std::fmod(carried, unit);
  }
  visit(word, {.topics = kept, .counts = counts});
}

}  // namespace

ModelWriter::ModelWriter(Destination destination, const ModelSummary& summary, std::uint64_t spelling_bytes,
                         std::span<const std::uint64_t> frequencies, std::uint64_t nonzeros)
    : file_(std::move(destination), kModelKind) {
  file_.add<char>("type", summary.type);
  file_.add_value("iteration", summary.iteration);
  file_.add_value("documents", summary.documents);
  file_.add_value("tokens", summary.tokens);
  file_.add<double>("alpha", summary.priors.alpha);
  file_.add_value("beta", summary.priors.beta);
  if (!summary.whole_counts) {
    file_.add<double>("topic_totals", summary.totals);
  } else {
    file_.add<std::int64_t>("topic_totals", TopicTotals(summary.totals.begin(), summary.totals.end()));
  }
  spellings_section_ = file_.reserve_strings("vocabulary", frequencies.size(), spelling_bytes);
  file_.add("frequencies", frequencies);
  if (!summary.preparation.empty()) file_.add<char>("preparation", summary.preparation);
  if (!summary.design.empty()) {
    file_.add<char>("covariates", summary.design);
    file_.add<double>("coefficients", summary.priors.coefficients);
  }
  if (summary.samples > 1) {
    file_.append(file_.reserve<std::uint64_t>("samples", 1, /*essential=*/true),
                 std::span(&summary.samples, 1));
  }
  offsets_section_ = file_.reserve<std::uint64_t>("word_topics.offsets", frequencies.size() + 1);
  topics_section_ = file_.reserve<Topic>("word_topics.topics", nonzeros);
  values_section_ = !summary.whole_counts ? file_.reserve<float>("word_topics.weights", nonzeros)
                                          : file_.reserve<Count>("word_topics.counts", nonzeros);
}

void ModelWriter::end_row() {
  offsets_.push_back(entries_written_ + topics_.size());
  if (offsets_.size() + topics_.size() >= kEntriesInPiece) flush();
}

void ModelWriter::flush() {
  file_.append<std::uint64_t>(offsets_section_, offsets_);
  file_.append<Topic>(topics_section_, topics_);
  if (!counts_.empty()) file_.append<Count>(values_section_, counts_);
  if (!weights_.empty()) file_.append<float>(values_section_, weights_);
  entries_written_ += topics_.size();
  offsets_.clear();
  topics_.clear();
  counts_.clear();
  weights_.clear();
}

void ModelWriter::commit() {
  flush();
  file_.commit();
}

ModelFile::ModelFile(const std::filesystem::path& path) : ModelFile(path, kModelKind) {}

ModelFile::ModelFile(const std::filesystem::path& path, FileKind kind)
    : ModelFile(SectionReader(path, kind, kEssentialSections)) {}

ModelFile ModelFile::from_bytes(std::shared_ptr<const std::string> bytes) {
  return ModelFile(SectionReader(InputFile("model.lyre", std::move(bytes)), kModelKind, kEssentialSections));
}

ModelFile::ModelFile(SectionReader file) : file_(std::move(file)) {
  file_.verify();
  summary_ = {
      .iteration = file_.read_value<std::uint64_t>("iteration"),
      .documents = file_.read_value<std::uint64_t>("documents"),
      .tokens = file_.read_value<std::uint64_t>("tokens"),
      .priors = {.alpha = file_.read<std::vector<double>>("alpha"), .beta = file_.read_value<double>("beta")},
      .totals = {},
      .type = file_.read<std::string>("type"),
      .whole_counts = !file_.has("word_topics.weights")};
  if (!summary_.whole_counts) {
    summary_.totals = file_.read<std::vector<double>>("topic_totals");
  } else {
    const auto totals = file_.read<TopicTotals>("topic_totals");
    summary_.totals.assign(totals.begin(), totals.end());
  }
  if (file_.has("preparation")) summary_.preparation = file_.read<std::string>("preparation");
  if (file_.has("samples")) summary_.samples = file_.read_value<std::uint64_t>("samples");
  if (file_.has("covariates")) {
    summary_.design = file_.read<std::string>("covariates");
    summary_.priors.coefficients = file_.read<std::vector<double>>("coefficients");
    file_.require(std::ranges::all_of(summary_.priors.coefficients,
                                      [](double value) { return std::abs(value) < kMaxPrior; }),
                  "coefficients");
  }
  vocabulary_ = file_.read_strings("vocabulary");
  const std::vector<double>& alpha = summary_.priors.alpha;
  file_.require(!alpha.empty() && alpha.size() <= kMaxTopics, "alpha");
  const auto is_prior = [](double prior) { return prior > 0 && prior <= kMaxPrior; };
  file_.require(std::ranges::all_of(alpha, is_prior), "alpha");
  file_.require(is_prior(summary_.priors.beta), "beta");
  file_.require(summary_.samples >= 1 && summary_.samples <= kMaxCount, "samples");
  const auto is_total = [](double total) { return total >= 0 && std::isfinite(total); };
  file_.require(summary_.totals.size() == alpha.size() && std::ranges::all_of(summary_.totals, is_total),
                "topic_totals");
  file_.require(file_.section<std::uint64_t>("frequencies").count == vocabulary_.size(), "frequencies");
}

std::vector<std::uint64_t> ModelFile::frequencies() const {
  return file_.read<std::vector<std::uint64_t>>("frequencies");
}

std::uint64_t ModelFile::nonzeros() const { return file_.section<Topic>("word_topics.topics").count; }

void ModelFile::visit_weights(const std::function<void(WordId, const WeightRow&)>& visit) const {
  if (!summary_.whole_counts) {
    read_rows<float>(file_, "word_topics.weights", vocabulary_.size(), summary_.priors.topics(),
                     [&](WordId word, auto topics, auto weights) { visit(word, {topics, weights}); });
    return;
  }
  const auto samples = static_cast<double>(summary_.samples);
  std::vector<float> weights;
  visit_rows([&](WordId word, const WordRow& row) {
    weights.clear();
    for (const Count count : row.counts) weights.push_back(static_cast<float>(count / samples));
    visit(word, {.topics = row.topics, .weights = weights});
  });
}

void ModelFile::visit_rows(const WordRowVisitor& visit) const {
  read_rows<Count>(file_, "word_topics.counts", vocabulary_.size(), summary_.priors.topics(),
                   [&](WordId word, auto topics, auto counts) { visit(word, {topics, counts}); });
}

void ModelFile::visit_rounded_rows(const WordRowVisitor& visit) const {
  if (!summary_.whole_counts) {
    visit_weights(
        [&](WordId word, const WeightRow& row) { visit_rounded(word, row.topics, row.weights, 1, visit); });
    return;
  }
  visit_rows([&](WordId word, const WordRow& row) {
    visit_rounded(word, row.topics, row.counts, static_cast<double>(summary_.samples), visit);
  });
}

}  // namespace lyre
