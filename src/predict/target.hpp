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

/// A fold for each of the target's rows. They are dealt in turn, label by label, so each has its part of
/// each.
std::vector<std::uint8_t> deal_folds(const Target& target, std::size_t folds);

}  // namespace lyre::predict
