#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "inference/model.hpp"
#include "store/run_folder.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

struct TopicsArguments {
  std::filesystem::path run;
  std::uint64_t words = 10;
};

void print_topics(const TopicsArguments& arguments) {
  if (arguments.words == 0) throw InputError("--words must be at least 1");
  print_result(topic_table(open_model(arguments.run), arguments.words));
}

}  // namespace

Command topics_command() {
  auto arguments = std::make_shared<TopicsArguments>();
  return {
      .name = "topics",
      .summary = "Print each topic's top words",
      .example = "lyre topics runs/kos --words 20",
      .arguments = {{.name = "RUN",
                     .value = &arguments->run,
                     .help = "A run's folder, or its model file",
                     .required = true},
                    {.name = "--words", .value = &arguments->words, .help = "The most words for a topic"}},
      .run = [arguments](Communicator& world) {
        on_root(world, [&] { print_topics(*arguments); });
        return kExitDone;
      }};
}

}  // namespace lyre
