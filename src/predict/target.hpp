#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "lyre/error.hpp"

namespace lyre::predict {

enum class TargetKind : std::uint8_t { kLabel, kNumber };

inline constexpr std::size_t kMostLabels = 1000;

struct TargetOptions {
  std::string column;
  std::optional<TargetKind> kind{};  ///< Empty: from the column.
  std::optional<char> decimal_mark{};
  /// What stands for no value, beside an empty cell. Case does not matter.
  std::vector<std::string> missing{"NA", "N/A", "#N/A", "NaN", "NULL"};
};

/// A column as a fit needs it.
struct Target {
  TargetKind kind = TargetKind::kLabel;
  std::vector<std::size_t> rows;     ///< Those that have a value, rising. The next two follow these.
  std::vector<std::int32_t> labels;  ///< Places among the names.
  std::vector<double> numbers;
  StringTable names;  ///< Sorted.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// The message names no file.
class TargetError : public InputError {
 public:
  explicit TargetError(const std::string& cause, std::optional<std::size_t> at = std::nullopt)
      : InputError(cause), row(at) {}
  std::optional<std::size_t> row;
};

/// Throws a TargetError unless there is something to predict.
Target read_target(const StringTable& cells, const TargetOptions& options);

struct Folds {
  std::size_t count = 0;
  std::vector<std::uint8_t> of_row;  ///< For each of the target's rows.
};

/// Deals label by label, so each fold has its part of each. `groups` is empty, or has a cell for each of the
/// table's rows: those with the same value stay together. Throws a TargetError if that leaves no choice.
Folds deal_folds(const Target& target, std::size_t most, const StringTable& groups = {});

}  // namespace lyre::predict
