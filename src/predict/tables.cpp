#include "predict/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "corpus/io/scan.hpp"
#include "store/plain_text.hpp"

namespace lyre::predict {
namespace {

constexpr std::size_t kWordsShown = 8;
constexpr std::size_t kTopicsForEachOfTwo = 5;
constexpr std::size_t kTopicsForEachOfMany = 3;
constexpr std::size_t kTopicsForNumber = 30;

/// A label such as -1 is a number to a spreadsheet, and no formula.
void append_label(std::string& row, std::string_view label) {
  if (corpus::real_number(label)) {
    row += label;
  } else {
    append_cell(row, label);
  }
}

/// Ends a row with a cell of words.
void append_words(std::string& row, const Model& model, const WordList& words) {
  std::string list;
  for (const WeightedWord& entry : words) {
    if (!list.empty()) list += ' ';
    append_word(list, model.vocabulary[entry.word]);
  }
  append_cell(row, list);
  row += '\n';
}

/// Of `count` features from `first`, those that speak most for a label. They are numbered from `first`.
WordList heaviest_features(const Predictor& predictor, std::size_t label, std::size_t first,
                           std::size_t count, std::size_t most) {
  const bool two = predictor.labels.size() == 2;
  const float* const weights =
      predictor.classifier.weights.data() + ((two ? 0 : label) * predictor.features.width()) + first;
  WordList list;
  for (WordId feature = 0; feature < count; ++feature) {
    const float weight = two && label == 0 ? -weights[feature] : weights[feature];
    if (weight > 0) list.push_back({.word = feature, .weight = weight});
  }
  std::ranges::stable_sort(list, std::greater(), &WeightedWord::weight);
  list.resize(std::min(list.size(), most));
  return list;
}

std::string label_summary(const Model& model, const Predictor& predictor) {
  const std::size_t labels = predictor.labels.size();
  const FeatureSet& features = predictor.features;
  std::string text = fmt::format(
      "accuracy {:.4f} in {}-fold cross-validation, of {} with {} labels\n"
      "baseline {:.4f} from always giving the commonest label\n",
      predictor.score, predictor.folds, corpus::counted(predictor.rows, "row"), labels,
      predictor.baseline_score);
  if (features.topics > 0) {
    const std::vector<WordList> topics = words_by_topic(model.weights, kWordsShown);
    const std::size_t most = labels == 2 ? kTopicsForEachOfTwo : kTopicsForEachOfMany;
    text += "\nlabel\ttopic\tweight\twords\n";
    for (std::size_t label = 0; label < labels; ++label) {
      for (const auto [topic, weight] : heaviest_features(predictor, label, 0, features.topics, most)) {
        append_label(text, predictor.labels[label]);
        text += fmt::format("\t{}\t{:.3g}\t", topic, weight);
        append_words(text, model, topics[topic]);
      }
    }
  }
  if (features.rarities.empty()) return text;
  text += "\nlabel\twords\n";
  for (std::size_t label = 0; label < labels; ++label) {
    append_label(text, predictor.labels[label]);
    text += '\t';
    append_words(text, model,
                 heaviest_features(predictor, label, features.topics, features.rarities.size(), kWordsShown));
  }
  return text;
}

std::string number_summary(const Model& model, const Predictor& predictor) {
  const Regression& regression = predictor.regression;
  const std::size_t size = regression.basis.size();
  std::string text = fmt::format(
      "error {:.4g} (root mean square) in {}-fold cross-validation, of {}\n"
      "baseline {:.4g} from always giving the mean\n"
      "{} of {} topics matter{}\n\ntopic\tweight\terror_bar\twords\n",
      predictor.score, predictor.folds, corpus::counted(predictor.rows, "row"), predictor.baseline_score,
      size, model.weights.topics(),
      size > kTopicsForNumber ? fmt::format("; here are the surest {}", kTopicsForNumber) : "");
  const auto error_bar = [&](std::size_t at) { return std::sqrt(regression.covariance[at * (size + 1)]); };
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t at) { return error_bar(at) / std::abs(regression.weights[at]); });
  const std::vector<WordList> topics = words_by_topic(model.weights, kWordsShown);
  order.resize(std::min(size, kTopicsForNumber));
  for (const std::size_t at : order) {
    text += fmt::format("{}\t{:.4g}\t{:.3g}\t", regression.basis[at], regression.weights[at], error_bar(at));
    append_words(text, model, topics[regression.basis[at]]);
  }
  return text;
}

/// Enough to show a hundredth of the error bar, however far from zero the value is.
int digits_for(const NumberGuess& guess) {
  const double ratio = guess.deviation > 0 ? std::abs(guess.value) / guess.deviation : 0;
  return static_cast<int>(std::clamp(std::log10(1 + ratio) + 4, 6.0, 17.0));
}

std::string prediction_rows(Inference& inference, const Predictor& predictor, const Shard& shard,
                            const StringTable& ids) {
  std::string text;
  if (predictor.kind == TargetKind::kLabel) {
    const SparseMatrix features = predictor.features.of(inference, shard);
    for (std::size_t row = 0; row < shard.documents(); ++row) {
      const LabelGuess guess = predictor.classifier.guess(features, row);
      append_cell(text, ids[row]);
      text += '\t';
      append_label(text, predictor.labels[guess.label]);
      text += fmt::format("\t{:.4f}\n", guess.confidence);
    }
    return text;
  }
  visit_proportions(inference, shard, [&](std::size_t row, std::span<const float> proportions) {
    const NumberGuess guess = predictor.regression.guess(proportions);
    append_cell(text, ids[row]);
    text += fmt::format("\t{:.{}g}\t{:.4g}\n", guess.value, digits_for(guess), guess.deviation);
  });
  return text;
}

}  // namespace

std::string fit_summary(const Model& model, const Predictor& predictor) {
  return (predictor.kind == TargetKind::kLabel ? label_summary : number_summary)(model, predictor);
}

KnownTokens write_predictions(const Model& model, const Predictor& predictor, const CorpusOptions& file,
                              const std::filesystem::path& output, const InferenceOptions& options,
                              Progress& progress) {
  Inference inference(model.weights, as_in_training(options, model));
  TextFile table(output);
  table.write(predictor.kind == TargetKind::kLabel ? "id\tprediction\tconfidence\n"
                                                   : "id\tprediction\terror_bar\n");
  const KnownTokens known = stream_known_words(
      model, file, options.threads, progress, [&](const Shard& shard, const StringTable& ids) {
        table.write(prediction_rows(inference, predictor, shard, ids));
      });
  table.commit();
  return known;
}

}  // namespace lyre::predict
