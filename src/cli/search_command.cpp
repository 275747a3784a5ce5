#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "search/search.hpp"

namespace lyre {
namespace {

struct SearchArguments {
  SearchOptions options;
  std::vector<std::string> words;
  std::string like;
};

void run_search(const SearchArguments& arguments) {
  SearchOptions options = arguments.options;
  if (!arguments.words.empty()) options.query = fmt::format("{}", fmt::join(arguments.words, " "));
  if (!arguments.like.empty()) options.like = arguments.like;
  Progress progress(true);
  search_run(options, threads_alone({}), progress, print_result);
}

}  // namespace

Command search_command() {
  auto arguments = std::make_shared<SearchArguments>();
  SearchOptions& options = arguments->options;
  return {
      .name = "search",
      .summary = "Rank a run's documents against a query, or against one of them",
      .example = "lyre search runs/news \"launch of the space shuttle\" --top 5",
      .arguments = {{"RUN", &options.run, "A run's folder", true},
                    {"QUERY", &arguments->words, "Text, which is prepared as the run's corpus was"},
                    {"--like", &arguments->like, "In place of QUERY: the id of one of the run's documents"},
                    {"--queries", &options.queries, "In place of QUERY: a file with one on each line"},
                    {"--top", &options.top, "The documents to list for a query; 0 lists all"},
                    {"--blend", &options.blend, "From 0, words alone (tf-idf), to 1, topics alone"}},
      .run = [arguments](Communicator& world) {
        on_root(world, [&] { run_search(*arguments); });
        return kExitDone;
      }};
}

}  // namespace lyre
