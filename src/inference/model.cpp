#include "inference/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

const ModelType& model_type_of(const ModelFile& file) {
  if (const ModelType* const type = find_model_type(file.summary().type)) return *type;
  throw InputError(fmt::format("{}: a model of type {}, which needs a newer version of Lyre",
                               file.sections().path().string(), file.summary().type));
}

ModelFile checked(ModelFile file) {
  static_cast<void>(model_type_of(file));
  return file;
}

}  // namespace

std::vector<double> Model::topic_shares() const {
  std::vector<double> shares = weights.totals();
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

ModelFile open_model(const std::filesystem::path& run) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(run, ignored)) return checked(ModelFile(run));
  const RunFolder folder(run);
  folder.require_run();
  if (!name_is_taken(folder.model())) {
    throw InputError(fmt::format("{}: has no model yet; `lyre train {}` finishes the run", run.string(),
                                 folder.config().string()));
  }
  return checked(ModelFile(folder.model()));
}

Model load_model(const ModelFile& file) {
  const ModelSummary& summary = file.summary();
  const auto samples = static_cast<double>(summary.samples);
  std::vector<double> totals = summary.totals;
  for (double& total : totals) total /= samples;
  Model model{.weights = {summary.priors, std::move(totals), file.vocabulary().size()},
              .vocabulary = file.vocabulary(),
              .frequencies = file.frequencies(),
              .preparation = summary.preparation,
              .iteration = summary.iteration,
              .type = &model_type_of(file)};
  const std::optional<Design> design = design_from_json(summary.design);
  file.sections().require(
      design && summary.priors.coefficients.size() == std::size_t{design->width()} * summary.priors.topics(),
      "covariates");
  model.design = *design;
  model.weights.reserve(file.nonzeros());
  file.visit_weights([&](WordId word, const WeightRow& row) {
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      model.weights.push(row.topics[at], row.weights[at]);
    }
    model.weights.end_row(word);
  });
  return model;
}

std::vector<WordList> words_by_topic(const TopicWeights& weights, std::size_t most, int threads) {
  const auto heavier = [](WeightedWord left, WeightedWord right) {
    return left.weight != right.weight ? left.weight > right.weight : left.word < right.word;
  };
  const auto trim = [&](WordList& list) {
    if (list.size() <= most) return;
    std::ranges::nth_element(list, list.begin() + static_cast<std::ptrdiff_t>(most), heavier);
    list.resize(most);
  };
  std::vector<WordList> lists(weights.topics());
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      WordList& list = lists[row.topics[at]];
      list.push_back({.word = word, .weight = row.weights[at]});
      if (list.size() / 4 > most) trim(list);
    }
  }
  parallel_for(threads, lists.size(), [&](std::size_t topic, int /*thread*/) {
    trim(lists[topic]);
    std::ranges::sort(lists[topic], heavier);
  });
  return lists;
}

}  // namespace lyre
