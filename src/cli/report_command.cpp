#include <memory>

#include "analysis/sweep.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "report/report.hpp"
#include "run/output_guard.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

struct ReportArguments {
  std::vector<std::string> runs;
  std::filesystem::path output;
};

void write_report(const ReportArguments& arguments) {
  std::vector<std::filesystem::path> runs;
  for (const std::string& named : arguments.runs) {
    std::vector<std::filesystem::path> found = runs_of_sweep(named);
    if (found.empty() || name_is_taken(RunFolder(named).record())) found = {named};
    runs.insert(runs.end(), found.begin(), found.end());
  }
  for (const std::filesystem::path& run : runs) OutputGuard().uses_run(run).check(arguments.output);
  TextFile file(arguments.output);
  file.write(report_page(runs, threads_alone({})));
  file.commit();
}

}  // namespace

Command report_command() {
  auto arguments = std::make_shared<ReportArguments>();
  return {.name = "report",
          .summary = "Write one HTML page on the topics and convergence of runs",
          .example = "lyre report runs/news --output news.html",
          .arguments = {{"RUN", &arguments->runs, "Folders of runs, or of a sweep", true},
                        {"--output", &arguments->output, "The page to write", true}},
          .run = [arguments](Communicator& world) {
            on_root(world, [&] { write_report(*arguments); });
            say(world, "wrote " + arguments->output.string());
            return kExitDone;
          }};
}

}  // namespace lyre
