#include "corpus/formats/parser.hpp"

#include <fmt/ranges.h>

#include <array>

#include "corpus/options.hpp"

namespace lyre {
namespace corpus {

std::span<const Format> all_formats() {
  static constexpr std::array kFormats{
      Format{"uci", WordsAs::kIds, Layout::kMatrix, open_uci, 1},
      Format{"ldac", WordsAs::kIds, Layout::kLines, open_ldac},
      Format{"libsvm", WordsAs::kIds, Layout::kLabelledLines, open_libsvm, 1},
      Format{"lightlda", WordsAs::kIds, Layout::kLines, open_lightlda},
      Format{"mm", WordsAs::kIds, Layout::kMatrix, open_matrix_market, 1},
      Format{"harp", WordsAs::kIds, Layout::kLines, open_harp},
      Format{"plda", WordsAs::kSpellings, Layout::kLines, open_plda},
      Format{"yahoo", WordsAs::kSpellings, Layout::kLabelledLines, open_yahoo},
      Format{"vw", WordsAs::kSpellings, Layout::kLabelledLines, open_vw},
      Format{"bigartm", WordsAs::kSpellings, Layout::kLines, open_bigartm},
      Format{"mallet", WordsAs::kText, Layout::kLabelledLines, open_mallet},
      Format{"lines", WordsAs::kText, Layout::kLines, open_lines},
      Format{"csv", WordsAs::kText, Layout::kTable, open_csv},
      Format{"tsv", WordsAs::kText, Layout::kTable, open_csv},
      Format{"jsonl", WordsAs::kText, Layout::kTable, open_jsonl},
      Format{"json", WordsAs::kText, Layout::kTable, open_json},
      Format{"xlsx", WordsAs::kText, Layout::kTable, open_csv},
      Format{"dtm", WordsAs::kIds, Layout::kTable, open_dtm},
      Format{"files", WordsAs::kText, Layout::kFiles, nullptr},
      Format{"h5ad", WordsAs::kIds, Layout::kSaved, nullptr},
      Format{"10x-h5", WordsAs::kIds, Layout::kSaved, nullptr},
      Format{"lyre", WordsAs::kIds, Layout::kSaved, nullptr},
  };
  return kFormats;
}

const Format& format_named(std::string_view name) {
  for (const Format& format : all_formats()) {
    if (format.name == name) return format;
  }
  throw InputError(
      fmt::format("corpus.format must be one of {}, not {}", fmt::join(format_names(), ", "), shown(name)));
}

const Format& transposed_dtm_format() {
  static constexpr Format kFormat{"dtm", WordsAs::kSpellings, Layout::kMatrix, open_transposed_dtm, 1};
  return kFormat;
}

}  // namespace corpus

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names{"auto"};
  for (const corpus::Format& format : corpus::all_formats()) names.push_back(format.name);
  return names;
}

}  // namespace lyre
