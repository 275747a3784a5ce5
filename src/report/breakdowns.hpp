#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/run_documents.hpp"
#include "effects/effects.hpp"
#include "report/grouping.hpp"
#include "report/report.hpp"

namespace lyre {

/// The topics' shares by one column of metadata. Documents with no tokens or no value are left out.
struct Breakdown {
  std::string name;
  ColumnKind kind = ColumnKind::kCategory;
  std::string given{};  ///< The terms of the user's regression, if it comes from that.
  std::size_t values = 0;
  std::vector<Curve::Point> groups{};
  std::vector<Curve::Point> trend{};
};

/// One coefficient of a regression, in every topic.
struct Contrast {
  std::string term;
  std::string meaning;
  std::string given;
  std::uint64_t documents = 0;
  std::vector<Coefficient> topics{};
};

/// What the report shows of a run's metadata.
class Breakdowns {
 public:
  /// `columns` and `options` outlive it.
  Breakdowns(std::span<const MetadataColumn> columns, std::size_t topics, const ReportOptions& options);

  /// Keeps each group's plain mean, for runs too large to regress.
  void add(const FittedDocument& document, double total);
  /// Puts estimates with intervals in place of those means, and adds trends and contrasts.
  void regress(const DocumentShares& shares, int threads);

  std::vector<Breakdown> breakdowns;
  std::vector<Contrast> contrasts;
  std::vector<std::string> caveats;  ///< Each once.

 private:
  struct Grouped {
    Term term;
    std::vector<double> values;
    Grouping grouping;
  };

  void regress_column(const Grouped& column, Breakdown& breakdown, const DocumentShares& shares, int threads);
  void regress_as_asked(const DocumentShares& shares, int threads);
  void add_contrasts(const Effects& effects, const std::string& given);
  void add_caveat(const std::string& caveat);

  std::span<const MetadataColumn> columns_;
  const ReportOptions* options_;
  DateOrder dates_;
  std::vector<Grouped> grouped_;  ///< One for each of the first breakdowns.
};

}  // namespace lyre
