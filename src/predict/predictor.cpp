#include "predict/predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "corpus/formats/vocabulary_file.hpp"

namespace lyre::predict {
namespace {

constexpr FileKind kPredictorKind{.name = "predict", .version = 1};

void write_table_options(SectionWriter& file, const CorpusOptions& table) {
  StringTable text_columns;
  for (const std::string& column : table.text_column) text_columns.push_back(column);
  const auto vocabulary = table.vocabulary.empty() ? corpus::vocabulary_beside(table.path) : table.vocabulary;
  file.add<char>("table.name", table.path.filename().string());
  file.add<char>("table.format", table.format);
  file.add<char>("table.encoding", table.encoding);
  file.add<char>("table.id_column", table.id_column);
  file.add_strings("table.text_columns", text_columns);
  file.add<char>("table.vocabulary",
                 (vocabulary.empty() || vocabulary == "none" ? vocabulary : absolute(vocabulary)).string());
  file.add_value<std::uint8_t>("table.round_counts", table.round_counts ? 1 : 0);
  if (table.delimiter) file.add_value("table.delimiter", *table.delimiter);
  if (table.first_id) file.add_value("table.first_id", *table.first_id);
  if (table.header) file.add_value<std::uint8_t>("table.header", *table.header ? 1 : 0);
  if (table.skip_rows) file.add_value("table.skip_rows", *table.skip_rows);
  if (table.quotes != Quotes::kAuto) file.add_value("table.quotes", static_cast<std::uint8_t>(table.quotes));
  if (!table.sheet.empty()) file.add<char>("table.sheet", table.sheet);
}

CorpusOptions read_table_options(const SectionReader& file) {
  CorpusOptions table;
  table.path = file.read<std::string>("table.name");
  table.format = file.read<std::string>("table.format");
  table.encoding = file.read<std::string>("table.encoding");
  table.id_column = file.read<std::string>("table.id_column");
  const StringTable text_columns = file.read_strings("table.text_columns");
  for (std::size_t at = 0; at < text_columns.size(); ++at) table.text_column.emplace_back(text_columns[at]);
  table.vocabulary = file.read<std::string>("table.vocabulary");
  table.round_counts = file.read_value<std::uint8_t>("table.round_counts") != 0;
  if (file.has("table.delimiter")) table.delimiter = file.read_value<char>("table.delimiter");
  if (file.has("table.first_id")) table.first_id = file.read_value<std::uint32_t>("table.first_id");
  if (file.has("table.header")) table.header = file.read_value<std::uint8_t>("table.header") != 0;
  if (file.has("table.skip_rows")) table.skip_rows = file.read_value<std::uint64_t>("table.skip_rows");
  if (file.has("table.quotes"))
    table.quotes = static_cast<Quotes>(file.read_value<std::uint8_t>("table.quotes") % 4);
  if (file.has("table.sheet")) table.sheet = file.read<std::string>("table.sheet");
  return table;
}

template <typename Real>
std::vector<Real> read_finite(const SectionReader& file, const std::string& name, std::size_t count) {
  auto values = file.read<std::vector<Real>>(name);
  file.require(values.size() == count && std::ranges::all_of(values, [](Real x) { return std::isfinite(x); }),
               name);
  return values;
}

[[noreturn]] void refuse_unknown(const SectionReader& file, const std::string& what) {
  throw InputError(fmt::format("{}: a predictor with {}, which needs a newer version of Lyre",
                               file.path().string(), what));
}

void read_classifier(const SectionReader& file, const Model& model, Predictor& predictor) {
  const auto features = file.read<std::string>("label.features");
  if (features != "topics" && features != "words" && features != "both") {
    refuse_unknown(file, "the features " + features);
  }
  if (features != "words") predictor.features.topics = model.weights.topics();
  if (features != "topics") {
    predictor.features.rarities = read_finite<float>(file, "label.rarities", model.vocabulary.size());
  }
  predictor.labels = file.read_strings("label.names");
  const std::size_t labels = predictor.labels.size();
  file.require(labels >= 2, "label.names.offsets");
  predictor.classifier = {
      .labels = labels,
      .weights = read_finite<float>(file, "label.weights", vectors_for(labels) * predictor.features.width()),
      .sharpness = read_finite<double>(file, "label.sharpness", 1)[0]};
}

Regression read_regression(const SectionReader& file, const Model& model) {
  const auto basis = file.read<std::vector<std::uint32_t>>("number.topics");
  file.require(basis.empty() || std::ranges::max(basis) < model.weights.topics(), "number.topics");
  return {.basis = basis,
          .means = read_finite<double>(file, "number.means", basis.size()),
          .weights = read_finite<double>(file, "number.weights", basis.size()),
          .covariance = read_finite<double>(file, "number.covariance", basis.size() * basis.size()),
          .target_mean = read_finite<double>(file, "number.target_mean", 1)[0],
          .noise = read_finite<double>(file, "number.noise", 1)[0]};
}

}  // namespace

PredictorWriter::PredictorWriter(const std::filesystem::path& path, const ModelFile& model)
    : file_(path, kPredictorKind) {
  file_.add_all(model.sections());
}

void PredictorWriter::commit(const Predictor& predictor) {
  const auto add_text = [this](std::string_view name, std::string_view text) { file_.add<char>(name, text); };
  add_text("target.name", predictor.target);
  add_text("target.kind", predictor.kind == TargetKind::kLabel ? "label" : "number");
  write_table_options(file_, predictor.table);
  file_.add_value("fit.rows", predictor.rows);
  file_.add_value("fit.folds", predictor.folds);
  file_.add_value("fit.score", predictor.score);
  file_.add_value("fit.baseline", predictor.baseline_score);
  if (predictor.kind == TargetKind::kLabel) {
    const FeatureSet& features = predictor.features;
    add_text("fit.loss", predictor.loss == Loss::kHinge ? "hinge" : "logistic");
    file_.add_value("fit.lambda", predictor.lambda);
    file_.add_value("fit.objective", predictor.objective);
    file_.add_strings("label.names", predictor.labels);
    add_text("label.features",
             features.topics == 0 ? "words" : (features.rarities.empty() ? "topics" : "both"));
    if (!features.rarities.empty()) file_.add<float>("label.rarities", features.rarities);
    file_.add<float>("label.weights", predictor.classifier.weights);
    file_.add_value("label.sharpness", predictor.classifier.sharpness);
  } else {
    const Regression& regression = predictor.regression;
    file_.add<std::uint32_t>("number.topics", regression.basis);
    file_.add<double>("number.means", regression.means);
    file_.add<double>("number.weights", regression.weights);
    file_.add<double>("number.covariance", regression.covariance);
    file_.add_value("number.target_mean", regression.target_mean);
    file_.add_value("number.noise", regression.noise);
  }
  file_.commit();
}

SavedPredictor load_predictor(const std::filesystem::path& path) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    throw InputError(path.string() + ": is a folder; give the file that `lyre predict fit` wrote");
  }
  const ModelFile model(path, kPredictorKind);
  const SectionReader& file = model.sections();
  SavedPredictor saved{.model = load_model(model), .predictor = {}};
  Predictor& predictor = saved.predictor;
  predictor.target = file.read<std::string>("target.name");
  predictor.table = read_table_options(file);
  if (const auto kind = file.read<std::string>("target.kind"); kind == "label") {
    read_classifier(file, saved.model, predictor);
  } else if (kind == "number") {
    predictor.kind = TargetKind::kNumber;
    predictor.regression = read_regression(file, saved.model);
  } else {
    refuse_unknown(file, "a target of the kind " + kind);
  }
  return saved;
}

}  // namespace lyre::predict
