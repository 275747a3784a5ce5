#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/file.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// trace.csv, read by the names of its columns.
class Trace {
 public:
  /// A last row that a kill cut short is left out. Anything else amiss is a DamagedFile with its line.
  explicit Trace(const std::filesystem::path& path);

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] bool has(std::string_view column) const { return std::ranges::count(columns_, column) > 0; }
  /// Nothing where the cell is empty or the trace has no such column.
  [[nodiscard]] std::optional<double> value(std::size_t row, std::string_view column) const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::vector<std::optional<double>>> rows_;
};

struct TraceColumn {
  std::string name;
  int decimals;
  std::function<std::optional<double>(const IterationReport&)> value;
};

/// Writes trace.csv a row at a time, so that it can be watched.
class TraceWriter {
 public:
  /// Keeps the rows of `earlier` up to `iteration`, where the run resumes. Those after it are run again.
  /// `figures` fill in that iteration's row, for a run that ends where it was stopped.
  TraceWriter(const std::filesystem::path& path, const std::optional<Trace>& earlier, std::uint64_t iteration,
              const IterationReport& figures, int ranks = 1);

  void append(const IterationReport& report);
  void sync() { file_.sync(); }

 private:
  OutputFile file_;
  std::vector<TraceColumn> columns_;
};

}  // namespace lyre
