#include "analysis/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "analysis/choice_scores.hpp"
#include "analysis/evaluation.hpp"
#include "analysis/sweep_jobs.hpp"
#include "analysis/topic_measures.hpp"
#include "run/identity.hpp"
#include "run/output_guard.hpp"
#include "run/trace.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultHeldOutShare = 0.1;
/// Perplexities this close count as equal, and then fewer topics are better.
constexpr double kEqualPerplexity = 1.01;

std::string sweep_run_name(std::uint64_t topics, std::uint64_t seed) {
  return fmt::format("k{}-seed{}", topics, seed);
}

void sort_without_repeats(std::vector<std::uint64_t>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

/// Each is loaded from the settings again, since alpha_sum means another alpha for each number of topics.
Config sweep_config(const SweepOptions& options, std::uint64_t topics, std::uint64_t seed) {
  std::vector<std::string> settings = options.settings;
  settings.push_back(fmt::format("model.topics={}", topics));
  settings.push_back(fmt::format("train.seed={}", seed));
  Config config = load_config(settings);
  config.corpus = options.corpus.value_or(config.corpus);
  if (!config.held_out.is_set()) config.held_out.share = kDefaultHeldOutShare;
  config.output /= sweep_run_name(topics, seed);
  return config;
}

/// The runs share one corpus, so those that join a sweep of release 1 read it as the others did.
void keep_rules_of_reading(std::span<Config> runs) {
  const bool as_release_1 = std::ranges::any_of(runs, [](const Config& run) {
    try {
      return reads_as_release_1(RunFolder(run.output).checkpoints().read_identity().value_or(RunIdentity()));
    } catch (const DamagedFile&) {
      return false;  // Its own job says so.
    }
  });
  for (Config& run : runs) run.corpus.as_release_1 = as_release_1;
}

/// The runs of one number of topics, each measure with a value for each seed.
struct SweepRow {
  using Values = std::vector<std::optional<double>>;

  std::uint64_t topics = 0;
  Values perplexity{};
  Values npmi{};
  Values exclusivity{};
  Values diversity{};
  Values stability{};  ///< For each pair of seeds.
  Values train_seconds{};
  Values arun{};
  Values cao_juan{};
  Values mimno{};

  [[nodiscard]] std::optional<double> best_perplexity() const { return std::ranges::min(perplexity); }
};

SweepRow measure_runs(std::span<const Config> runs) {
  SweepRow row{.topics = runs.front().model.topics};
  std::vector<std::vector<WordList>> earlier;
  for (const Config& run : runs) {
    const RunFolder folder(run.output);
    const Trace trace(folder.trace());
    const auto last = [&](std::string_view column) {
      return trace.rows() == 0 ? std::nullopt : trace.value(trace.rows() - 1, column);
    };
    row.perplexity.push_back(last("perplexity"));
    row.train_seconds.push_back(last("train_seconds"));

    const Model model = load_model(ModelFile(folder.model()));
    std::vector<WordList> topics = words_by_topic(model.weights, kDefaultTopWords);
    Communicator alone = Communicator::alone();
    const int threads = choose_threads(alone, run.train.threads);
    const RunDocuments documents(folder);
    row.arun.push_back(arun_2010(model, documents, threads));
    row.cao_juan.push_back(cao_juan_2009(model.weights));
    row.mimno.push_back(mimno_2011(model, documents, threads));
    const Cooccurrence counts = count_in_run(documents, model, topics, threads);
    SweepRow::Values npmi;
    for (const WordList& topic : topics) npmi.push_back(counts.npmi(topic));
    row.npmi.push_back(mean_of(npmi));
    row.exclusivity.push_back(mean_of(exclusivity(model.weights, topics)));
    row.diversity.emplace_back(diversity(topics));
    for (const std::vector<WordList>& other : earlier) row.stability.emplace_back(agreement(topics, other));
    earlier.push_back(std::move(topics));
  }
  return row;
}

/// The fewest topics that predict as well as any. A chain that sticks in a poor optimum says nothing against
/// its number of topics, so each is judged by its best seed. Null if no row has a perplexity.
const SweepRow* suggested_row(std::span<const SweepRow> rows) {
  std::optional<double> best;
  for (const SweepRow& row : rows) {
    if (const auto own = row.best_perplexity(); own && (!best || own < best)) best = own;
  }
  const auto found = std::ranges::find_if(rows, [&](const SweepRow& row) {
    return row.best_perplexity() && row.best_perplexity() <= *best * kEqualPerplexity;
  });
  return found == rows.end() ? nullptr : &*found;
}

std::string sweep_table(std::span<const SweepRow> rows, const SweepRow* suggested) {
  std::string table =
      "topics\tseeds\tperplexity\tbest_perplexity\tnpmi\texclusivity\tdiversity\tstability\ttrain_"
      "seconds\tsuggested\tarun\tcao_juan\tmimno\n";
  const auto add = [&](std::optional<double> value, int decimals) {
    table += value ? fmt::format("\t{:.{}f}", *value, decimals) : "\t";
  };
  for (const SweepRow& row : rows) {
    table += fmt::format("{}\t{}", row.topics, row.perplexity.size());
    add(mean_of(row.perplexity), 2);
    add(row.best_perplexity(), 2);
    for (const SweepRow::Values* values : {&row.npmi, &row.exclusivity, &row.diversity, &row.stability}) {
      add(mean_of(*values), 4);
    }
    add(mean_of(row.train_seconds), 1);
    table += &row == suggested ? "\tyes" : "\tno";
    for (const SweepRow::Values* values : {&row.arun, &row.cao_juan, &row.mimno}) add(mean_of(*values), 6);
    table += '\n';
  }
  return table;
}

std::string tabulate_sweep(std::span<const Config> runs, std::size_t seeds, Progress& progress) {
  std::vector<SweepRow> rows;
  for (std::size_t first = 0; first < runs.size(); first += seeds)
    rows.push_back(measure_runs(runs.subspan(first, seeds)));
  const SweepRow* const suggested = suggested_row(rows);
  std::string table = sweep_table(rows, suggested);
  write_whole_file(runs.front().output.parent_path() / kSweepTable, table);
  if (suggested != nullptr && rows.size() > 1) {
    progress.note(fmt::format(
        "suggested: {} topics, the fewest within 1% of the lowest perplexity{}", suggested->topics,
        suggested == &rows.back()
            ? "; it is still falling there, so try more, or choose by npmi and stability"
            : ""));
  }
  return table;
}

}  // namespace

std::optional<std::string> sweep_runs(Communicator& world, SweepOptions options,
                                      const JobControls& controls) {
  Progress progress(world.is_root(), controls.listener);
  std::vector<Config> runs;
  world.agree([&] {
    const Config base = load_config(options.settings);
    if (!options.corpus) require_setting(base.corpus.path, "corpus.path");
    require_setting(base.output, "output");
    if (options.topics.empty()) options.topics = {base.model.topics};
    if (options.seeds.empty()) options.seeds = {base.train.seed, base.train.seed + 1, base.train.seed + 2};
    sort_without_repeats(options.topics);
    sort_without_repeats(options.seeds);
    for (const std::uint64_t topics : options.topics) {
      for (const std::uint64_t seed : options.seeds) runs.push_back(sweep_config(options, topics, seed));
    }
    if (!controls.overwrite) keep_rules_of_reading(runs);
    if (world.is_root()) OutputGuard().reads(base).check(base.output / kSweepTable);
    if (base.held_out.is_set()) return;
    progress.note(
        fmt::format("holding out a share of {} of the documents (corpus.held_out)", kDefaultHeldOutShare));
  });

  if (!train_sweep(world, runs, options.at_once, controls, progress)) return std::nullopt;
  controls.input->reset();
  world.set_timeout(0);  // The other ranks have nothing to do but wait for the table.
  std::string table;
  world.agree([&] {
    if (world.is_root()) table = tabulate_sweep(runs, options.seeds.size(), progress);
  });
  return table;
}

std::vector<fs::path> runs_of_sweep(const fs::path& folder) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    const auto number_after = [&](std::string_view mark) {
      return std::strtoull(name.c_str() + std::min(name.find(mark), name.size() - 1) + 1, nullptr, 10);
    };
    const std::pair key{number_after("k"), number_after("d")};
    if (name == sweep_run_name(key.first, key.second)) found.emplace(key, entry.path());
  }
  std::vector<fs::path> runs;
  runs.reserve(found.size());
  for (const auto& [key, path] : found) runs.push_back(path);
  return runs;
}

}  // namespace lyre
