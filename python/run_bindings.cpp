// The part of lyre._native that reads runs' folders. Most of it returns what a command prints, and its
// warnings.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "analysis/evaluation.hpp"
#include "analysis/top_documents.hpp"
#include "analysis/topic_names.hpp"
#include "api/apply.hpp"
#include "bindings.hpp"
#include "effects/effects.hpp"
#include "report/report.hpp"
#include "run/output_guard.hpp"
#include "search/search.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using Strings = std::vector<std::string>;
/// A command's output, and its warnings.
using Printed = std::pair<std::string, Strings>;

Printed printed_by(const std::function<std::string(const Callbacks&)>& command) {
  Strings warnings;
  std::string text = command({.warn = [&](std::string_view line) { warnings.emplace_back(line); }});
  return {std::move(text), std::move(warnings)};
}

Printed printed_by(const std::function<std::string(Progress&)>& command) {
  return printed_by([&](const Callbacks& listener) {
    Progress progress(true, &listener);
    return command(progress);
  });
}

CorpusPlace place_of(const std::optional<Path>& path, const PythonDocuments* documents) {
  if (path) return {.path = *path};
  return {.in_memory = documents == nullptr ? nullptr : documents->held};
}

Printed search_table(const Path& run, const std::optional<std::string>& query,
                     const std::optional<std::string>& like, std::uint64_t top, std::optional<double> blend) {
  SearchOptions options{.run = run, .query = query, .like = like, .top = top};
  options.blend = blend.value_or(options.blend);
  std::string table;
  return printed_by([&](const Callbacks& listener) {
    // Its one note is of words that the run lacks.
    const Callbacks all{.note = listener.warn, .warn = listener.warn};
    Progress progress(true, &all);
    search_run(options, threads_or_all(0), progress, [&](std::string_view text) { table += text; });
    return table;
  });
}

Printed documents_table(const Path& run, const std::optional<std::string>& topic, std::uint64_t top,
                        bool by_share, const std::optional<Path>& corpus, const PythonDocuments* documents,
                        int threads) {
  return printed_by([&](Progress& progress) {
    return top_documents_table(
        {.run = run, .topic = topic, .top = top, .by_share = by_share, .corpus = place_of(corpus, documents)},
        threads_or_all(threads), progress);
  });
}

Printed evaluation_json(const Path& run, std::uint64_t top_words, bool c_v, int threads) {
  return printed_by([&](const Callbacks& listener) {
    Communicator alone = Communicator::alone();
    return evaluate_run(alone, {.run = run,
                                .held_out = {},
                                .reference = {},
                                .overrides = {"train.threads=" + std::to_string(threads_or_all(threads))},
                                .top_words = top_words,
                                .c_v = c_v,
                                .listener = &listener});
  });
}

Printed report_html(const std::vector<Path>& folders, const Strings& by, const std::string& cluster,
                    const std::string& dates, const Strings& names, const std::optional<Path>& corpus,
                    const PythonDocuments* documents, int threads) {
  return printed_by([&](Progress& progress) {
    return report_page({.folders = folders,
                        .corpus = place_of(corpus, documents),
                        .by = by,
                        .cluster = cluster,
                        .dates = dates,
                        .names = names},
                       threads_or_all(threads), progress);
  });
}

/// The ids, and documents by topics.
std::pair<Strings, nb::ndarray<nb::numpy, double>> fitted_shares(const Path& run, int threads) {
  auto shares = std::make_unique<std::vector<double>>();
  Strings ids;
  {
    const nb::gil_scoped_release unlocked;
    const RunDocuments documents{RunFolder(run)};
    documents.visit_fitted(
        load_model(open_model(run)), threads_or_all(threads), [&](const FittedDocument& each) {
          ids.emplace_back(each.id);
          const double total = static_cast<double>(each.words.size()) + each.priors->alpha_sum();
          for (std::size_t topic = 0; topic < each.tokens.size(); ++topic)
            shares->push_back((each.tokens[topic] + each.priors->alpha[topic]) / total);
        });
  }
  const nb::capsule owner(shares.get(),
                          [](void* held) noexcept { delete static_cast<std::vector<double>*>(held); });
  std::vector<double>& owned = *shares.release();
  const nb::ndarray<nb::numpy, double> table(owned.data(), {ids.size(), owned.size() / ids.size()}, owner);
  return {std::move(ids), table};
}

/// What regressions on one run have in common.
class Regressions {
 public:
  Regressions(const Path& run, int threads)
      : threads_(threads_or_all(threads)),
        shares_(shares_of_run(RunFolder(run), load_model(open_model(run)), threads_)),
        metadata_(read_metadata(RunFolder(run).document_metadata(), shares_.has_words.size())) {}

  [[nodiscard]] Printed table(const Strings& by, const std::string& cluster, const Strings& baselines,
                              bool curves) const {
    Strings names;
    for (const MetadataColumn& column : metadata_) names.push_back(column.name);
    Effects effects = estimate_effects(
        shares_, metadata_,
        {.by = read_terms(by, names), .cluster = cluster, .baselines = baselines, .threads = threads_});
    return {curves ? curve_table(effects) : coefficient_table(effects), effects.warnings};
  }

 private:
  int threads_;
  DocumentShares shares_;
  std::vector<MetadataColumn> metadata_;
};

void check_output(const Path& output, const std::vector<Path>& folders) {
  OutputGuard guard;
  for (const Path& run : runs_of_report({.folders = folders})) guard.uses_run(run);
  guard.check(output);
}

}  // namespace

void bind_runs(nb::module_& module) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("search", &search_table, any, or_none, or_none, any, or_none, unlocked);
  module.def("documents", &documents_table, any, or_none, any, any, or_none, or_none, any, unlocked);
  module.def("evaluate", &evaluation_json, unlocked);
  module.def("report", &report_html, any, any, any, any, any, or_none, or_none, any, unlocked);
  module.def("shares", &fitted_shares);
  module.def("topic_names", &read_topic_names);
  module.def("read_cells", &read_cells);
  module.def("check_output", &check_output);
  nb::class_<Regressions>(module, "Regressions")
      .def(nb::init<const Path&, int>(), unlocked)
      .def("table", &Regressions::table, unlocked);
}

}  // namespace lyre
