#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "corpus/io/stream.hpp"

namespace lyre::corpus {

/// A sheet as CSV with a line for each row, so that messages give its row numbers. A line break inside a cell
/// is a carriage return.
struct SheetAsCsv {
  std::unique_ptr<Stream> csv;
  std::string note;  ///< Which was chosen, if there are several.
};

/// `sheet` is a name, a number from 1, or empty for the first that is not hidden. Faults are StreamErrors.
SheetAsCsv open_sheet(const std::filesystem::path& workbook, const std::string& sheet);

}  // namespace lyre::corpus
