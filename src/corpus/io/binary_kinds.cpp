#include "corpus/io/binary_kinds.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "corpus/io/archive.hpp"

namespace lyre::corpus {

std::string_view binary_kind(std::string_view start) {
  using std::string_view_literals::operator""sv;
  using Kind = std::pair<std::string_view, std::string_view>;
  constexpr std::string_view kRData = "R's own data; save it as CSV, or with Matrix::writeMM";
  static constexpr auto kKinds = std::to_array<Kind>(
      {{"\xd0\xcf\x11\xe0", "an old or locked Office file; save it as .xlsx, CSV or text"},
       {"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it, or use zip or tar"},
       {"Rar!\x1a\x07", "a RAR archive; unpack it, or use zip or tar"},
       {"%PDF-", "a PDF; extract its text first"},
       {"ARROW1\0\0"sv,
        "an Arrow or Feather file; in Python, give a column of pandas.read_feather() to lyre.LDA, or save it "
        "as CSV"},
       {"\x89HDF\r\n", "an HDF5 file, which must be read alone"},
       {"\x93NUMPY", "a NumPy array; in Python, give it to lyre.LDA"},
       {"\x80\x04\x95", "a pickle; in Python, give its texts or counts to lyre.LDA"},
       {"\x80\x05\x95", "a pickle; in Python, give its texts or counts to lyre.LDA"},
       {"SQLite format 3\0"sv, "an SQLite database; export a table as CSV"},
       {"X\n\0\0\0"sv, kRData},
       {"RDX2\nX\n", kRData},
       {"RDX3\nX\n", kRData},
       {"$FL2@(#)", "an SPSS file; save it as CSV"},
       {"<stata_dta>", "a Stata file; save it as CSV"}});
  if (begins_as_zip(start) || begins_as_tar(start))
    return "a tar or zip archive or a workbook, which cannot be read from a pipe, from another archive, or "
           "under another name in a folder; give it as a file of its own";
  for (const auto& [magic, kind] : kKinds) {
    if (start.starts_with(magic)) return kind;
  }
  // A text may begin with the receptor of that name.
  if (start.starts_with("PAR1") &&
      std::ranges::any_of(start, [](char c) { return c == '\0' || c == '\x15'; }))
    return "a Parquet file; in Python, give a column of pandas.read_parquet() to lyre.LDA, or save it as CSV";
  // A stray NUL does turn up in real text.
  return std::ranges::count(start, '\0') > 4 ? "binary data, not text; if it is UTF-16, set corpus.encoding"
                                             : "";
}

}  // namespace lyre::corpus
