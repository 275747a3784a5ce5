#include "effects/effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "covariates/design.hpp"
#include "effects/regression.hpp"

namespace lyre {
namespace {

constexpr std::size_t kMostTerms = 500;
constexpr std::size_t kMostPoints = 50;
constexpr double kDaysInYear = 365.2425;

/// One of the options' terms, on the documents that are used.
struct Regressor {
  Encoding encoding;
  std::vector<double> values;
  std::uint32_t baseline = 0;  ///< The feature that the intercept stands for, unless this is a straight line.
  Eigen::Index first = 0;      ///< In the design.

  [[nodiscard]] bool is_line() const {
    return encoding.column.kind != ColumnKind::kCategory && encoding.degree == 0;
  }
  [[nodiscard]] Eigen::Index width() const { return encoding.width() - (is_line() ? 0 : 1); }
  [[nodiscard]] Eigen::VectorXd at(double value) const {
    Eigen::VectorXd row = Eigen::VectorXd::Zero(width());
    if (is_line())
      return row.setConstant((value - encoding.knots[0]) / (encoding.knots[1] - encoding.knots[0]));
    std::vector<Feature> features;
    encoding.encode(value, 0, features);
    for (const auto [index, height] : features) {
      if (index != baseline) row[index - (index > baseline ? 1 : 0)] = height;
    }
    return row;
  }
};

StringTable cells_of(const StringTable& cells, std::span<const std::size_t> documents) {
  StringTable some;
  for (const std::size_t document : documents) some.push_back(cells[document]);
  return some;
}

class Study {
 public:
  Study(const DocumentShares& shares, std::span<const MetadataColumn> metadata, const EffectsOptions& options)
      : shares_(shares), metadata_(metadata), options_(options) {
    if (options.by.empty()) throw InputError("name at least one column to estimate the effect of");
    effects_.warnings = shares.warnings;
    choose_documents();
    for (const Term& term : options.by) add_regressor(term);
    for (const std::string& baseline : options.baselines) set_baseline(baseline);
    fill_design();
  }

  Effects estimate() {
    std::vector<Eigen::VectorXd> wanted = coefficient_contrasts();
    for (const Regressor& regressor : regressors_) add_curve(regressor, wanted);
    Eigen::MatrixXd contrasts(rows_.design.cols(), std::ssize(wanted));
    for (Eigen::Index at = 0; at < contrasts.cols(); ++at) contrasts.col(at) = wanted[at];
    fits_ = fit_contrasts(rows_, contrasts, shares_, options_.threads);
    add_coefficients();
    Eigen::Index contrast = rows_.design.cols();
    for (Curve& curve : effects_.curves) {
      for (Curve::Point& point : curve.points) {
        for (std::uint32_t topic = 0; topic < shares_.topics; ++topic) {
          Estimate& share = point.shares.emplace_back(estimate_of(contrast, topic));
          const double reach = share.high - share.value;
          share.value = std::clamp(share.value, 0.0, 1.0);
          share.low = std::max(share.value - reach, 0.0);
          share.high = std::min(share.value + reach, 1.0);
        }
        ++contrast;
      }
    }
    return std::move(effects_);
  }

 private:
  [[nodiscard]] const StringTable& cells(const std::string& name) const {
    std::vector<std::string> names(metadata_.size());
    std::ranges::transform(metadata_, names.begin(), &MetadataColumn::name);
    const StringTable& values = metadata_[place_of_column(names, name)].values;
    if (values.size() == shares_.has_words.size()) return values;
    throw InputError(fmt::format("the column '{}' has {} values for {} documents", name, values.size(),
                                 shares_.has_words.size()));
  }

  void choose_documents() {
    std::vector<std::size_t>& documents = rows_.documents;
    documents.resize(shares_.has_words.size());
    std::iota(documents.begin(), documents.end(), 0);
    const auto leave_out = [&](const std::string& lack, const auto& lacks) {
      if (const std::size_t count = std::erase_if(documents, lacks); count > 0)
        effects_.warnings.push_back(fmt::format("documents left out for having no {}: {}", lack, count));
    };
    const auto require = [&](const std::string& name) {
      std::vector<double> values = read_categories(cells(name)).values;
      leave_out(fmt::format("value of '{}'", name),
                [&](std::size_t document) { return std::isnan(values[document]); });
      return values;
    };
    leave_out("words", [&](std::size_t document) { return !shares_.has_words[document]; });
    for (const Term& term : options_.by) require(term.column);
    std::vector<double> clusters;
    if (!options_.cluster.empty()) {
      clusters = require(options_.cluster);
      std::ranges::stable_sort(documents, {}, [&](std::size_t document) { return clusters[document]; });
    }
    for (Eigen::Index row = 0; row < std::ssize(documents); ++row) {
      if (row == 0 || clusters.empty() || clusters[documents[row]] != clusters[documents[row - 1]])
        rows_.cluster_starts.push_back(row);
    }
    effects_.documents = documents.size();
    effects_.clusters = clusters.empty() ? 0 : rows_.cluster_starts.size();
    rows_.cluster_starts.push_back(std::ssize(documents));
    if (effects_.clusters == 1)
      throw InputError(fmt::format("the column '{}' makes only one cluster", options_.cluster));
    constexpr std::uint64_t kFewClusters = 10;
    if (effects_.clusters > 1 && effects_.clusters < kFewClusters) {
      effects_.warnings.push_back(fmt::format("'{}' makes only {} clusters, so intervals are wide and rough",
                                              options_.cluster, effects_.clusters));
    }
  }

  void add_regressor(const Term& term) {
    constexpr std::uint64_t kDocumentsForFreedom = 50;
    const StringTable& all = cells(term.column);
    // The documents that are left out may be the ones that show the order of day and month.
    Column column = read_column(term, all);
    if (column.kind == ColumnKind::kCategory) {
      column = read_categories(cells_of(all, rows_.documents));
    } else {
      const std::vector<double> values = std::exchange(column.values, {});
      for (const std::size_t document : rows_.documents) column.values.push_back(values[document]);
    }
    const auto freedom = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(effects_.documents / kDocumentsForFreedom, 3, 10));
    Regressor& regressor = regressors_.emplace_back();
    regressor.encoding = choose_encoding(term, column, freedom);
    regressor.values = std::move(column.values);
    regressor.first = width_;
    width_ += regressor.width();
    if (static_cast<std::size_t>(width_) <= std::min<std::size_t>(kMostTerms, effects_.documents - 1)) return;
    throw InputError(fmt::format(
        "with the column '{}' there are {} terms for {} documents; there must be fewer, and at most {}{}",
        term.column, width_, effects_.documents, kMostTerms,
        column.levels.empty()
            ? ""
            : fmt::format(". It was read as categories, such as '{}'", column.levels.back().substr(0, 60))));
  }

  void set_baseline(const std::string& text) {
    for (Regressor& regressor : regressors_) {
      const std::vector<std::string>& levels = regressor.encoding.column.levels;
      const auto level = std::ranges::find(
          levels, text, [&](const std::string& one) { return regressor.encoding.name + '=' + one; });
      if (level == levels.end()) continue;
      regressor.baseline = level - levels.begin();
      return;
    }
    throw InputError(
        fmt::format("the baseline '{}' is not COLUMN=level for any of the columns' categories", text));
  }

  void fill_design() {
    rows_.design.setOnes(std::ssize(rows_.documents), width_);
    rows_.terms = {"(intercept)"};
    for (const Regressor& regressor : regressors_) {
      for (Eigen::Index row = 0; row < rows_.design.rows(); ++row)
        rows_.design.row(row).segment(regressor.first, regressor.width()) =
            regressor.at(regressor.values[row]);
      const Encoding& encoding = regressor.encoding;
      if (regressor.is_line()) rows_.terms.push_back(encoding.name);
      for (std::uint32_t index = 0; !regressor.is_line() && index < encoding.width(); ++index) {
        if (index == regressor.baseline) continue;
        rows_.terms.push_back(encoding.degree > 0 ? fmt::format("s({}){}", encoding.name, index)
                                                  : encoding.name + '=' + encoding.column.levels[index]);
      }
    }
  }

  /// Lines are fitted on a scale of 0..1, and reported on their own: dates by the year, from the earliest.
  [[nodiscard]] std::vector<Eigen::VectorXd> coefficient_contrasts() const {
    std::vector<Eigen::VectorXd> contrasts(width_, Eigen::VectorXd::Zero(width_));
    for (Eigen::Index term = 0; term < width_; ++term) contrasts[term][term] = 1;
    for (const Regressor& regressor : regressors_) {
      if (!regressor.is_line()) continue;
      const Encoding& encoding = regressor.encoding;
      const bool is_date = encoding.column.kind == ColumnKind::kDate;
      contrasts[regressor.first] *= (is_date ? kDaysInYear : 1) / (encoding.knots[1] - encoding.knots[0]);
      if (!is_date) contrasts[0][regressor.first] = regressor.at(0)[0];
    }
    return contrasts;
  }

  void add_curve(const Regressor& regressor, std::vector<Eigen::VectorXd>& contrasts) {
    const Column& column = regressor.encoding.column;
    std::vector<double> positions = distinct_values(regressor.values);
    if (column.kind != ColumnKind::kCategory && positions.size() > kMostPoints) {
      const bool are_whole =
          std::ranges::all_of(positions, [](double value) { return value == std::round(value); });
      const double least = positions.front();
      const double most = positions.back();
      positions.resize(kMostPoints);
      for (std::size_t at = 0; at < kMostPoints; ++at) {
        const double position = std::lerp(least, most, static_cast<double>(at) / (kMostPoints - 1));
        positions[at] = are_whole ? std::round(position) : position;
      }
    }
    Curve& curve = effects_.curves.emplace_back();
    curve.column = regressor.encoding.name;
    curve.kind = column.kind;
    Eigen::VectorXd contrast = rows_.design.colwise().mean();
    for (const double position : positions) {
      curve.points.push_back({.label = column.kind == ColumnKind::kCategory
                                           ? column.levels[static_cast<std::size_t>(position)]
                                       : column.kind == ColumnKind::kDate ? date_text(position)
                                                                          : fmt::format("{:.10g}", position),
                              .position = position,
                              .shares = {}});
      contrast.segment(regressor.first, regressor.width()) = regressor.at(position);
      contrasts.push_back(contrast);
    }
    for (const double value : regressor.values) {
      const auto above = std::lower_bound(positions.begin() + 1, positions.end() - 1, value);
      ++curve.points[above - positions.begin() - (value - above[-1] < *above - value ? 1 : 0)].documents;
    }
  }

  using StudentT = boost::math::students_t_distribution<
      double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

  [[nodiscard]] Estimate estimate_of(Eigen::Index contrast, Eigen::Index topic) const {
    const double value = fits_.values(contrast, topic);
    const double error = std::sqrt(fits_.variances(contrast, topic));
    const double reach = error * quantile(StudentT(fits_.freedom(contrast, topic)), 0.975);
    return {.value = value, .std_error = error, .low = value - reach, .high = value + reach};
  }

  void add_coefficients() {
    std::vector<Coefficient>& all = effects_.coefficients;
    all.resize(shares_.topics * width_);
    std::vector<std::string> untested;
    for (Eigen::Index term = 0; term < width_; ++term) {
      std::vector<Coefficient*> tested;
      for (std::uint32_t topic = 0; topic < shares_.topics; ++topic) {
        const Estimate estimate = estimate_of(term, topic);
        Coefficient& row =
            all[(topic * width_) + term] = {static_cast<Topic>(topic), rows_.terms[term], estimate, NAN, NAN};
        // A share that never varies, such as a lone topic's, leaves only rounding errors to test.
        if (!(estimate.std_error > 0) || shares_.topics == 1) continue;
        row.p_value =
            2 * cdf(StudentT(fits_.freedom(term, topic)), -std::abs(estimate.value) / estimate.std_error);
        tested.push_back(&row);
      }
      std::ranges::sort(tested, {}, &Coefficient::p_value);
      double least = 1;
      for (std::size_t rank = tested.size(); rank > 0; --rank) {
        least = std::min(least, tested[rank - 1]->p_value * static_cast<double>(tested.size()) /
                                    static_cast<double>(rank));
        tested[rank - 1]->q_value = least;
      }
      if (std::isnan(fits_.variances(term, 0))) untested.push_back(rows_.terms[term]);
    }
    if (untested.empty()) return;
    effects_.warnings.push_back(
        fmt::format("terms that rest on a single {}, and so have no interval: {}, such as '{}'",
                    effects_.clusters > 0 ? "cluster" : "document", untested.size(), untested.back()));
  }

  const DocumentShares& shares_;
  std::span<const MetadataColumn> metadata_;
  const EffectsOptions& options_;
  RegressionRows rows_;
  std::vector<Regressor> regressors_;
  Eigen::Index width_ = 1;
  ContrastFits fits_;
  Effects effects_;
};

}  // namespace

void check_effects(std::span<const MetadataColumn> metadata, const EffectsOptions& options) {
  DocumentShares none;
  none.has_words.resize(metadata.empty() ? 0 : metadata[0].values.size(), true);
  const Study checked(none, metadata, options);
}

Effects estimate_effects(const DocumentShares& shares, std::span<const MetadataColumn> metadata,
                         const EffectsOptions& options) {
  return Study(shares, metadata, options).estimate();
}

}  // namespace lyre
