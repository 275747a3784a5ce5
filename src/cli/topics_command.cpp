#include <algorithm>
#include <iterator>
#include <memory>

#include "analysis/word_ranking.hpp"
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
  std::string rank = "frequency";
};

void print_topics(const TopicsArguments& arguments) {
  if (arguments.words == 0) throw InputError("--words must be at least 1");
  const ModelFile file = open_model(arguments.run);
  if (arguments.rank == "frequency") {
    print_result(topic_table(file, arguments.words));  // The model need not fit in memory.
    return;
  }
  std::vector<std::vector<WordId>> words;
  for (const WordList& topic :
       ranked_words(load_model(file), arguments.rank, arguments.words, threads_alone({})))
    std::ranges::transform(topic, std::back_inserter(words.emplace_back()), &WeightedWord::word);
  print_result(
      topic_table(file.summary().totals, words, [&](WordId word) { return file.vocabulary()[word]; }));
}

}  // namespace

Command topics_command() {
  auto arguments = std::make_shared<TopicsArguments>();
  return {.name = "topics",
          .summary = "Print each topic's top words",
          .example = "lyre topics runs/kos --words 20",
          .arguments = {{.name = "RUN",
                         .value = &arguments->run,
                         .help = "A run's folder, or its model file",
                         .required = true},
                        {.name = "--words", .value = &arguments->words, .help = "The most words for a topic"},
                        {.name = "--rank",
                         .value = &arguments->rank,
                         .help = "The order of the words",
                         .choices = {kWordRankings.begin(), kWordRankings.end()}}},
          .run = [arguments](Communicator& world) {
            on_root(world, [&] { print_topics(*arguments); });
            return kExitDone;
          }};
}

}  // namespace lyre
