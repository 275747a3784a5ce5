#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/metadata.hpp"
#include "covariates/column.hpp"
#include "covariates/term.hpp"
#include "effects/document_shares.hpp"

namespace lyre {

struct EffectsOptions {
  std::vector<Term> by;
  std::string cluster{};  ///< A column whose groups, not its documents, are independent.
  std::vector<std::string>
      baselines{};  ///< Each as COLUMN=level. By default a column's first level is its own.
  int threads = 1;
};

/// With its 95% interval. All but the value are NaN where one document or cluster alone decides it.
struct Estimate {
  double value = 0;
  double std_error = 0;
  double low = 0;
  double high = 0;
};

/// A row of `lyre effects`.
struct Coefficient {
  Topic topic = 0;
  std::string term;
  Estimate estimate;
  double p_value = 1;
  double q_value = 1;  ///< Benjamini and Hochberg's, over the topics, for this term.
};

/// The topics' expected shares along one column, with the other columns at their means.
struct Curve {
  struct Point {
    std::string label;    ///< A level, a number, or a date as 2020-03-04.
    double position = 0;  ///< As in Column::values.
    /// At this level, or nearer to this point than to any other.
    std::uint64_t documents = 0;
    std::vector<Estimate> shares;  ///< For each topic. Held within 0..1.
  };
  std::string column;
  ColumnKind kind = ColumnKind::kCategory;
  std::vector<Point> points;  ///< Each level; or each value, or at most 50 evenly spaced.
};

struct Effects {
  std::vector<Coefficient> coefficients;  ///< By topic, and then by term.
  std::vector<Curve> curves;              ///< One for each of `by`.
  std::uint64_t documents = 0;            ///< That have words and every value.
  std::uint64_t clusters = 0;             ///< 0 if none was asked for.
  std::vector<std::string> warnings;      ///< Those of the shares are among them.
};

/// Regresses each topic's share on the columns, which have a row for each document. Throws an InputError, or
/// AmbiguousDates, if they cannot be fitted. The shares cost far more than this: make them once.
Effects estimate_effects(const DocumentShares& shares, std::span<const MetadataColumn> metadata,
                         const EffectsOptions& options);

/// Throws most of what that would, with no need of the shares.
void check_effects(std::span<const MetadataColumn> metadata, const EffectsOptions& options);

/// What `lyre effects` prints. With `names`, one for each topic, a last column holds them.
std::string coefficient_table(const Effects& effects, std::span<const std::string> names = {});
/// What it prints with --shares: topic, column, value, documents, estimate, std_error, low, high.
std::string curve_table(const Effects& effects, std::span<const std::string> names = {});

}  // namespace lyre
