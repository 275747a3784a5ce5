#include <memory>

#include "analysis/top_documents.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"

namespace lyre {
namespace {

struct DocumentsArguments {
  DocumentsOptions options;
  std::string topic;
};

void print_documents(DocumentsArguments arguments) {
  if (!arguments.topic.empty()) arguments.options.topic = arguments.topic;
  Progress progress(true);
  print_result(top_documents_table(arguments.options, threads_alone({}), progress));
}

}  // namespace

Command documents_command() {
  auto arguments = std::make_shared<DocumentsArguments>();
  DocumentsOptions& options = arguments->options;
  return {
      .name = "documents",
      .summary = "Print a topic's strongest documents, with their original text",
      .example = "lyre documents runs/news --topic 3 --top 5",
      .arguments = {{"RUN", &options.run, "A run's folder", true},
                    {"--topic", &arguments->topic, "A topic's number or name; by default each in turn"},
                    {"--top", &options.top, "The documents to list for a topic; 0 lists all that have it"},
                    {"--by-share", &options.by_share, "Do not mark short documents down"},
                    {"--corpus", &options.corpus.path, "The run's corpus, if it has moved"}},
      .run = [arguments](Communicator& world) {
        on_root(world, [&] { print_documents(*arguments); });
        return kExitDone;
      }};
}

}  // namespace lyre
