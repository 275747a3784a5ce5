#include "store/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace lyre {
namespace {

constexpr FileKind kModelKind{.name = "model", .version = 1};
constexpr std::string_view kLdaType = "lda";
constexpr std::array<std::string_view, 1> kEssentialSections{"samples"};
constexpr std::size_t kEntriesInPiece = std::size_t{1} << 17U;

bool row_is_valid(const WordRow& row, std::uint32_t topics) {
  return std::ranges::adjacent_find(row.topics, std::greater_equal()) == row.topics.end() &&
         (row.topics.empty() || row.topics.back() < topics) &&
         std::ranges::all_of(row.counts, [](Count count) { return count > 0; });
}

}  // namespace

ModelWriter::ModelWriter(const std::filesystem::path& path, const ModelSummary& summary,
                         const StringTable& vocabulary, std::span<const std::uint64_t> frequencies,
                         std::uint64_t nonzeros)
    : file_(path, kModelKind) {
  file_.add<char>("type", kLdaType);
  file_.add_value("iteration", summary.iteration);
  file_.add_value("documents", summary.documents);
  file_.add_value("tokens", summary.tokens);
  file_.add<double>("alpha", summary.priors.alpha);
  file_.add_value("beta", summary.priors.beta);
  file_.add<std::int64_t>("topic_totals", summary.totals);
  file_.add_strings("vocabulary", vocabulary);
  file_.add("frequencies", frequencies);
  if (!summary.preparation.empty()) file_.add<char>("preparation", summary.preparation);
  if (summary.samples > 1) {
    file_.append(file_.reserve<std::uint64_t>("samples", 1, /*essential=*/true),
                 std::span(&summary.samples, 1));
  }
  offsets_section_ = file_.reserve<std::uint64_t>("word_topics.offsets", vocabulary.size() + 1);
  topics_section_ = file_.reserve<Topic>("word_topics.topics", nonzeros);
  counts_section_ = file_.reserve<Count>("word_topics.counts", nonzeros);
}

void ModelWriter::end_row() {
  offsets_.push_back(entries_written_ + topics_.size());
  if (offsets_.size() + topics_.size() >= kEntriesInPiece) flush();
}

void ModelWriter::flush() {
  file_.append<std::uint64_t>(offsets_section_, offsets_);
  file_.append<Topic>(topics_section_, topics_);
  file_.append<Count>(counts_section_, counts_);
  entries_written_ += topics_.size();
  offsets_.clear();
  topics_.clear();
  counts_.clear();
}

void ModelWriter::commit() {
  flush();
  file_.commit();
}

ModelFile::ModelFile(const std::filesystem::path& path) : file_(path, kModelKind, kEssentialSections) {
  file_.verify();
  if (const auto type = file_.read<std::string>("type"); type != kLdaType) {
    throw InputError(
        fmt::format("{}: a model of type {}, which needs a newer version of Lyre", path.string(), type));
  }
  summary_ = {
      .iteration = file_.read_value<std::uint64_t>("iteration"),
      .documents = file_.read_value<std::uint64_t>("documents"),
      .tokens = file_.read_value<std::uint64_t>("tokens"),
      .priors = {.alpha = file_.read<std::vector<double>>("alpha"), .beta = file_.read_value<double>("beta")},
      .totals = file_.read<TopicTotals>("topic_totals")};
  if (file_.has("preparation")) summary_.preparation = file_.read<std::string>("preparation");
  if (file_.has("samples")) summary_.samples = file_.read_value<std::uint64_t>("samples");
  vocabulary_ = file_.read_strings("vocabulary");
  const std::vector<double>& alpha = summary_.priors.alpha;
  file_.require(!alpha.empty() && alpha.size() <= kMaxTopics, "alpha");
  const auto is_prior = [](double prior) { return prior > 0 && prior <= kMaxPrior; };
  file_.require(std::ranges::all_of(alpha, is_prior), "alpha");
  file_.require(is_prior(summary_.priors.beta), "beta");
  file_.require(summary_.samples >= 1 && summary_.samples <= kMaxCount, "samples");
  file_.require(summary_.totals.size() == alpha.size() && std::ranges::min(summary_.totals) >= 0,
                "topic_totals");
  file_.require(file_.section<std::uint64_t>("frequencies").count == vocabulary_.size(), "frequencies");
}

std::vector<std::uint64_t> ModelFile::frequencies() const {
  return file_.read<std::vector<std::uint64_t>>("frequencies");
}

std::uint64_t ModelFile::nonzeros() const { return file_.section<Topic>("word_topics.topics").count; }

void ModelFile::visit_rounded_rows(const WordRowVisitor& visit) const {
  const auto samples = static_cast<std::int64_t>(summary_.samples);
  std::vector<Topic> topics;
  std::vector<Count> counts;
  visit_rows([&](WordId word, const WordRow& row) {
    topics.clear();
    counts.clear();
    std::int64_t carried = samples / 2;
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      carried += row.counts[at];
      if (carried < samples) continue;
      topics.push_back(row.topics[at]);
      counts.push_back(static_cast<Count>(carried / samples));
      carried %= samples;
    }
    visit(word, {.topics = topics, .counts = counts});
  });
}

void ModelFile::visit_rows(const WordRowVisitor& visit) const {
  const Section& topics_section = file_.section<Topic>("word_topics.topics");
  const Section& counts_section = file_.section<Count>("word_topics.counts");
  const auto offsets = file_.read<std::vector<std::uint64_t>>("word_topics.offsets");
  file_.require(offsets.size() == vocabulary_.size() + 1 && offsets_are_valid(offsets, topics_section.count),
                "word_topics.offsets");
  std::vector<Topic> topics;
  std::vector<Count> counts;
  for (std::size_t word = 0; word < vocabulary_.size();) {
    const std::uint64_t first = offsets[word];
    std::size_t end = word + 1;
    while (end < vocabulary_.size() && offsets[end] - first < kEntriesInPiece) ++end;
    topics.resize(offsets[end] - first);
    counts.resize(topics.size());
    file_.read_range<Topic>(topics_section, first, topics);
    file_.read_range<Count>(counts_section, first, counts);
    for (; word < end; ++word) {
      const std::size_t entries = offsets[word + 1] - offsets[word];
      const WordRow row{.topics = std::span(topics).subspan(offsets[word] - first, entries),
                        .counts = std::span(counts).subspan(offsets[word] - first, entries)};
      file_.require(row_is_valid(row, summary_.priors.topics()), "word_topics");
      visit(static_cast<WordId>(word), row);
    }
  }
}

}  // namespace lyre
