#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "report/report.hpp"
#include "run/output_guard.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

struct ReportArguments {
  std::vector<std::string> runs;
  ReportOptions options;
  std::filesystem::path output;
};

void write_report(ReportArguments arguments) {
  ReportOptions& options = arguments.options;
  options.folders.assign(arguments.runs.begin(), arguments.runs.end());
  for (const std::filesystem::path& run : runs_of_report(options))
    OutputGuard().uses_run(run).reads(options.corpus.path).check(arguments.output);
  TextFile file(arguments.output);
  Progress progress(true);
  file.write(report_page(options, threads_alone({}), progress));
  file.commit();
}

}  // namespace

Command report_command() {
  auto arguments = std::make_shared<ReportArguments>();
  ReportOptions& options = arguments->options;
  return {.name = "report",
          .summary = "Write one HTML page on the topics, effects and convergence of runs",
          .example = "lyre report runs/news --output news.html",
          .arguments = {{"RUN", &arguments->runs, "Folders of runs, or of a sweep", true},
                        {"--output", &arguments->output, "The page to write", true},
                        {"--by", &options.by,
                         "A regression to plot, as for effects, beside that on each column alone"},
                        {"--cluster", &options.cluster,
                         "A column whose groups, not their documents, are independent"},
                        {"--dates",
                         &options.dates,
                         "How to read a date such as 03/04/2020",
                         false,
                         {"auto", "dmy", "mdy"}},
                        {"--corpus", &options.corpus.path, "The runs' corpus, if it has moved"}},
          .run = [arguments](Communicator& world) {
            on_root(world, [&] { write_report(*arguments); });
            say(world, "wrote " + arguments->output.string());
            return kExitDone;
          }};
}

}  // namespace lyre
