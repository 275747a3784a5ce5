#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "lyre/error.hpp"
#include "run/comparison.hpp"

namespace lyre {
namespace {

struct CompareArguments {
  std::vector<std::string> runs;
  std::vector<std::string> likelihoods;
  std::vector<std::string> perplexities;
  bool median = false;
};

std::vector<double> parse_levels(const std::vector<std::string>& texts, std::string_view option) {
  std::vector<double> levels;
  for (const std::string_view text : texts) {
    double level = std::nan("");
    if (std::from_chars(text.begin(), text.end(), level).ptr != text.end() || !std::isfinite(level)) {
      throw InputError(fmt::format("{} must be a number, not '{}'", option, text));
    }
    levels.push_back(level);
  }
  return levels;
}

void print_comparison(const Communicator& world, const CompareArguments& arguments) {
  const std::vector<std::filesystem::path> folders(arguments.runs.begin(), arguments.runs.end());
  const Comparison comparison =
      compare_runs(folders, {.likelihoods = parse_levels(arguments.likelihoods, "--loglik"),
                             .perplexities = parse_levels(arguments.perplexities, "--perplexity"),
                             .median = arguments.median});
  for (const std::string& warning : comparison.warnings) say(world, "warning: " + warning);
  print_result(comparison.table);
}

}  // namespace

Command compare_command() {
  auto arguments = std::make_shared<CompareArguments>();
  return {
      .name = "compare",
      .summary = "Tabulate the time and iterations that runs took to reach each level",
      .example = "lyre compare runs/kos/*/ --median --loglik -9.0",
      .arguments = {{.name = "RUN", .value = &arguments->runs, .help = "The runs' folders", .required = true},
                    {.name = "--loglik",
                     .value = &arguments->likelihoods,
                     .help = "A level of log-likelihood a token; may be repeated"},
                    {.name = "--perplexity",
                     .value = &arguments->perplexities,
                     .help = "A level of held-out perplexity; may be repeated"},
                    {.name = "--median",
                     .value = &arguments->median,
                     .help = "One row for the runs that share a schedule, ranks, threads and device"}},
      .run = [arguments](Communicator& world) {
        on_root(world, [&] { print_comparison(world, *arguments); });
        return kExitDone;
      }};
}

}  // namespace lyre
