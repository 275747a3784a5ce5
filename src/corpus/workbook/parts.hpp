#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "corpus/io/archive.hpp"
#include "corpus/workbook/xml_reader.hpp"

/// The parts of an .xlsx file that a sheet's cells refer to (ECMA-376, part 1).
namespace lyre::corpus {

struct WorkbookParts {
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };
  std::vector<Sheet> sheets;
  StringTable strings;
  std::vector<bool> style_is_date;
  bool dates_from_1904 = false;

  explicit WorkbookParts(Archive& zip);
};

/// A StreamError if it is not there.
std::unique_ptr<Stream> open_workbook_part(Archive& zip, const std::string& name);

/// Gathers a string from its runs, and leaves out the phonetic guides of Japanese.
class StringRuns {
 public:
  void open(std::string_view element);
  void close(std::string_view element);
  void add(std::string_view text);
  /// With escapes such as _x000D_ read.
  std::string take();

 private:
  std::string text_;
  bool in_text_ = false;
  bool in_guide_ = false;
};

}  // namespace lyre::corpus
